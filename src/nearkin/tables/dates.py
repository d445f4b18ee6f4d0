"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 2:30 PM, 31 Jan 2024."""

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
_EXCEL_EPOCH = pl.datetime(1899, 12, 30)


def look_like_dates(text: pl.Series) -> bool:
    """Whether most of the first values have the shape of a date. Version numbers do not."""
    head = text.drop_nulls().head(50).str.to_lowercase()
    is_version = head.str.contains(r"^\d\d?\.\d\d?\.\d\d?$") & (head.str.len_bytes() < 8)
    return bool((head.str.contains(_PATTERN) & ~is_version).sum() > len(head) / 2)


def read_dates(text: pl.Series, orders: tuple[str, ...]) -> dict[str, pl.Series]:
    """For each order of day, month and year: each cell's moment (in UTC), or null."""
    parts = text.str.to_lowercase().str.extract_groups(_PATTERN).struct.unnest()
    time = parts.select(_time_of_day()).to_series()
    return {
        order: (parts.select(_day(order)).to_series() + time).alias(text.name) for order in orders
    }


def read_day_numbers(text: pl.Series) -> pl.Series:
    """Dates written as 20240131, or as a spreadsheet's serial numbers (from 1927 to 2173)."""
    cell = pl.first()
    days = cell.cast(pl.Float64, strict=False)
    serial = _EXCEL_EPOCH + pl.duration(
        seconds=(days * 86_400).round().cast(pl.Int64, strict=False)
    )
    compact = cell.str.extract(r"^(\d{8})$").str.to_datetime("%Y%m%d", time_unit="us", strict=False)
    moment = pl.when(days.is_between(10_000, 99_999)).then(serial).otherwise(compact)
    return text.to_frame().select(moment.alias(text.name)).to_series()


def narrowed(moments: pl.Series) -> pl.Series:
    """Plain dates, if no moment has a time of day."""
    return moments.dt.date() if (moments == moments.dt.truncate("1d")).all() else moments


def _day(order: str) -> pl.Expr:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    # A four-digit year in front, or a month's name, leaves no doubt about the order.
    year_first = (a.str.contains(r"^\d{4}$")) | ((order == "ymd") & (c.str.len_bytes() < 4))
    month_first = a.str.contains("^[a-z]") | ((order == "mdy") & b.str.contains(r"^\d"))
    year = pl.when(year_first).then(a).otherwise(c).str.replace(r"^\d$", "")
    month = pl.when(month_first & ~year_first).then(a).otherwise(b)
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    year = year.str.replace(r"^([0-6]\d)$", "20$1").str.replace(r"^(\d\d)$", "19$1")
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
