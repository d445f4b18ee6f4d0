"""Categories as people write them: one category may have several spellings."""

from collections.abc import Collection

import polars as pl

from nearkin.tables.gaps import gaps_among

# In any letter case these mean the same. Other short codes may not: "a" and "A", "Aa" and "AA".
_PLAIN_INITIALS = ("m", "f", "y", "n", "t")
_INITIALS = {"yes": "y", "true": "y", "no": "n", "false": "n", "male": "m", "female": "f"}


def read_categories(
    text: pl.Series, known: Collection[str] | None, case: str | None
) -> tuple[pl.Series, dict[str, str]]:
    """The column with null for gaps and one spelling a category, and the spellings changed.

    The spelling kept is the one in `known`, a model's categories, or else the commonest.
    """
    text = text.str.normalize("NFC")
    words = text.drop_nulls().alias("word").value_counts(name="count")
    gaps = gaps_among(words["word"], known)
    words = words.filter(~pl.col("word").is_in(gaps)).with_columns(key=_key(case))
    pairs = _among_themselves(words, case) if known is None else _onto(words, known, case)
    changed = dict(pairs.filter(pl.col("word") != pl.col("usual")).sort("word").iter_rows())
    if changed or gaps:
        text = text.replace({**changed, **dict.fromkeys(gaps)})
    return text, {word: usual for word, usual in changed.items() if word.split() != usual.split()}


def _key(case: str | None) -> pl.Expr:
    key = pl.col("word").str.normalize("NFKC").str.replace_all(r"\s+", " ")
    key = key.str.replace(r"^\+?(-?\d+)(?:\.0+)?$", "$1")
    # A full stop at the end, or the apostrophe that keeps a spreadsheet from running the cell.
    key = key.str.replace(r"([^.])\.$", "$1").str.replace("^'([-+=@])", "$1")
    return key if case == "keep" else key.str.to_lowercase().replace(_INITIALS)


def _among_themselves(words: pl.DataFrame, case: str | None) -> pl.DataFrame:
    count, key = pl.col("count"), pl.col("key")
    alike = words.filter(key.is_duplicated())
    if case is None and alike.height:
        is_code = pl.col("word").str.len_chars() <= 2
        is_common = (count > 1) & (count >= count.max().over("key") / 5)
        # One pair of well-used codes shows that case matters throughout the column.
        has_pair = alike.select((is_code & (is_common.sum().over("key") > 1)).any()).item()
        if has_pair and not words["key"].is_in(_PLAIN_INITIALS).all():
            alike = alike.with_columns(key=_key("keep"))
    return alike.sort("count", "word", descending=[True, False]).select(
        "word", usual=pl.col("word").first().over("key")
    )


def _onto(words: pl.DataFrame, known: Collection[str], case: str | None) -> pl.DataFrame:
    levels = pl.DataFrame({"word": list(known)}, schema={"word": pl.String})
    key = _key(case).str.replace(r"^0+(\d+)$", "$1")  # A spreadsheet saves 007 as 7.
    # Accented letters differ from one code page to the next, and a short file hardly shows its own.
    key = key.str.replace_all(r"[\p{Latin}--\p{ASCII}]", "\0")
    keyed = levels.select(usual="word", key=key).unique("key", keep="none")
    strangers = words.join(levels, on="word", how="anti").with_columns(key=key)
    return strangers.join(keyed, on="key").select("word", "usual")
