"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 2:30 PM, 31 Jan 2024, 2024-01."""

import re

import polars as pl

ORDERS = ("dmy", "mdy")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_PATTERN = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?<a>\d{{4}}|\d\d?|{MONTH})(?:st|nd|rd|th)?[-/. ]+"
    rf"(?<b>\d\d?|{MONTH})(?:st|nd|rd|th)?[-/., ]+(?<c>\d{{4}}|\d\d?)"
    r"(?:[t, ]+(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<second>\d\d(?:\.\d+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?<sign>[+-])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?)?$"
)
_MONTH_ALONE = (
    rf"^(?:(?<year>(?:19|20)\d\d)[-/](?<number>0[1-9]|1[0-2])"
    rf"|(?<name>{MONTH}|0[1-9]|1[0-2])[-/ ](?<last>(?:19|20)\d\d))$"
)
_AS_PROGRAMS_WRITE = r"^\d{4}-\d\d-\d\d[T ][0-2]\d:\d\d:\d\d(\.\d+)?$"
_TIME = (
    r"(?i)^(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?"
    r"\s?(?<half>[ap]m)?$"
)
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)$"
_DATE_NAME = re.compile(
    r"(?i:(?<![^\W_])(?<!to.)(date|dob|born|joined|hired|created|updated|fecha)(?![^\W_]))"
    r"|(?i:^day$|datum|birthda)|[a-z]Date"
)
_EXCEL_EPOCH = pl.datetime(1899, 12, 30)


def look_like_dates(text: pl.Series) -> bool:
    """Whether most of the first values have the shape of a date. Version numbers do not."""
    head = text.drop_nulls().head(50).str.to_lowercase()
    is_version = head.str.contains(r"^\d\d?\.\d\d?\.\d\d?$") & (head.str.len_bytes() < 8)
    if (head.str.contains(_PATTERN) & ~is_version).sum() > len(head) / 2:
        return True
    # All must be months, or the seasons 2011-12 and 2012-13 would be taken for them.
    return bool(len(head) and head.str.contains(_MONTH_ALONE).all())


def are_day_numbers(values: pl.Series) -> bool:
    """Whether numbers are dates: the name says so, and they are like 20240131 or 45322."""
    if not _DATE_NAME.search(values.name) or not values.count():
        return False
    is_compact = values.cast(pl.String).str.contains(_COMPACT)
    return bool(is_compact.all() or values.is_between(10_000, 60_000).all())  # 1927 to 2064


def read_dates(text: pl.Series, orders: tuple[str, ...]) -> dict[str, pl.Series]:
    """For each order of day, month and year: each cell's moment (in UTC), or null."""
    if text.str.contains(_AS_PROGRAMS_WRITE).all():
        spaced = text.str.replace("T", " ", literal=True)
        moments = spaced.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
        return dict.fromkeys(orders, moments)
    distinct = text.drop_nulls().unique()
    spelled = (
        distinct.str.to_lowercase()
        .str.replace(_COMPACT, "$1-$2-$3")
        .str.replace(_MONTH_ALONE, "${year}${last}-${number}${name}-01")
    )
    parts = spelled.str.extract_groups(_PATTERN).struct.unnest()
    time, serial = parts.select(_time_of_day()).to_series(), _from_serials(distinct)
    days = {order: parts.select(_day(order)).to_series() + time for order in orders}
    return {
        order: text.replace_strict(distinct, found.fill_null(serial), default=None)
        for order, found in days.items()
    }


def read_times(text: pl.Series) -> pl.Series:
    """Each cell's time of day, such as 14:30 or 2:30:15 PM, or null."""
    parts = text.str.to_lowercase().str.extract_groups(_TIME).struct.unnest()
    parts = parts.with_columns(sign=pl.lit("+"), zone_hour=0, zone_minute=0)
    time = pl.when(pl.col("hour").is_not_null()).then((_EXCEL_EPOCH + _time_of_day()).dt.time())
    return parts.select(time).to_series().alias(text.name)


def look_like_times(text: pl.Series) -> bool:
    """Whether most of the first values are times of day."""
    head = text.drop_nulls().head(50)
    return bool(head.str.contains(_TIME).sum() > len(head) / 2)


def narrowed(moments: pl.Series) -> pl.Series:
    """Plain dates, if no moment has a time of day."""
    return moments.dt.date() if (moments == moments.dt.truncate("1d")).all() else moments


def _from_serials(text: pl.Series) -> pl.Series:
    """A spreadsheet's dates that have lost their format, from 1927 to 2173."""
    days = pl.first().cast(pl.Float64, strict=False)
    seconds = pl.when(days.is_between(10_000, 99_999)).then(days * 86_400).round().cast(pl.Int64)
    return text.to_frame().select(_EXCEL_EPOCH + pl.duration(seconds=seconds)).to_series()


def _day(order: str) -> pl.Expr:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    # A four-digit year in front, or a month's name, leaves no doubt about the order.
    year_first = (a.str.contains(r"^\d{4}$")) | ((order == "ymd") & (c.str.len_bytes() < 4))
    month_first = a.str.contains("^[a-z]") | ((order == "mdy") & b.str.contains(r"^\d"))
    year = pl.when(year_first).then(a).otherwise(c).str.replace(r"^\d$", "")
    month = pl.when(month_first & ~year_first).then(a).otherwise(b)
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    year = year.str.replace(r"^([0-4]\d)$", "20$1").str.replace(r"^(\d\d)$", "19$1")
    month = month.str.head(3).replace({name: str(n) for n, name in enumerate(_MONTHS, 1)})
    return pl.format("{}-{}-{}", year, month, day).str.to_datetime(
        "%Y-%m-%d", time_unit="us", strict=False
    )


def _time_of_day() -> pl.Expr:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half")
    hour = (number("hour") % 12 + 12 * (half == "pm")).fill_null(number("hour"))
    zone = 60 * number("zone_hour") + number("zone_minute")
    zone = pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    seconds = 60 * (60 * hour + number("minute") - zone) + number("second")
    is_valid = (number("hour") <= 24) & (number("minute") < 60) & (number("second") < 61)
    return pl.when(is_valid).then(pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64)))
