"""One value in another spelling is the same value, and another value is not."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from kgzoo.graph.columns import Column
from kgzoo.graph.fields import fields_of, read_field
from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import Literal
from kgzoo.text import roles
from kgzoo.text.dates import MONTH_LANGUAGES, DateStyle, read_date
from kgzoo.text.placeholders import empty_marks
from kgzoo.text.quantities import NumberStyle, read_number
from kgzoo.text.short_forms import names_agree, organisations_agree, split_address, split_suffix
from kgzoo.text.typed_values import CODE, DATE, KINDS, NUMBER, TEXT, Style, possible_styles, read_column

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
THIS_YEAR = date.today().year


@pytest.mark.parametrize(
    ("texts", "kind", "spellings"),
    [
        (["$1,200.50", "7.5e4", ".50", "12 kg"], NUMBER, ["1200.5USD", "75000", "0.5", "12000g"]),
        (["1.200,50 €", "3,5", "-7"], NUMBER, ["1200.5EUR", "3.5EUR", "-7EUR"]),
        (["1'234.50", "12'000.00"], NUMBER, ["1234.5", "12000"]),
        (["(693.50)", "693.50-", "<5", "≤ 5"], NUMBER, ["-693.5", "-693.5", "<5", "≤5"]),
        (["$969", "£969", "969 USD", "CA$969"], NUMBER, ["969USD", "969GBP", "969USD", "969CAD"]),
        (["10 mg", "10 mcg", "0.01 g", "10000µg"], NUMBER, ["0.01g", "0.00001g", "0.01g", "0.01g"]),
        (["1 lb", "16 oz", "2 L", "2000ml"], NUMBER, ["453.592g", "453.592g", "2000ml", "2000ml"]),
        (["１２", "3", "4", "#N/A"], NUMBER, ["12", "3", "4", ""]),
        (["00420", "420.0"], NUMBER, ["420", "420"]),
        (["1950-03-02T00:00:00Z", "19500302", "2 March 1950", "1950年3月2日"], DATE, ["19500302"] * 4),
        (
            ["1950-03-02T10:00:00Z", "1950-03-02 05:00-05:00", "2 Mar 1950 11:00 CET"],
            DATE,
            ["195003021000"] * 3,
        ),
        (["02/03/1950", "25/03/1950"], DATE, ["19500302", "19500325"]),
        (["04/03/65", "25/03/01", "25-Mar-49"], DATE, ["19650304", "20010325", "19490325"]),
        (["March 1950", "1950", "1950-03-02"], DATE, ["195003", "1950", "19500302"]),
        (["AB-0042", "ab 42", "AB/42"], CODE, ["ab42"] * 3),
        (["14B", "14C", "2A"], CODE, ["14b", "14c", "2a"]),
        (["O+", "O−", "O neg", "AB positive", "O"], TEXT, ["o+", "o-", "o-", "ab+", "o"]),
        (["http://a.example/entity/Q42", "https://www.a.example/wiki/Q42"], CODE, ["q42"] * 2),
        (["75001 Paris", "10115 Berlin"], TEXT, ["75001 paris", "10115 berlin"]),
        (["Łódź IV", "Lodz four"], TEXT, ["lodz 4", "lodz four"]),
    ],
)
def test_a_column_is_read_for_what_it_is(texts, kind, spellings):
    assert read_column(texts)[:2] == (kind, spellings)


def test_two_digit_years_that_run_on_from_this_one_lie_ahead():
    years = range(THIS_YEAR - 1, THIS_YEAR + 6)
    assert read_column([f"31/12/{year % 100}" for year in years])[1] == [f"{year}1231" for year in years]


@pytest.mark.parametrize(
    ("role", "texts"),
    [
        (roles.PHONE, ["+44 20 7946 0101", "020 7946 0101", "0044 (0)20 7946 0101", "020-7946-0101 ext. 12"]),
        (roles.PHONE, ["+1 415 555 0991", "(415) 555-0991", "1-415-555-0991"]),
        (roles.POSTCODE, ["02134", "02134-1001", "2134"]),
        (roles.ADDRESS, ["North Forest Court", "N. FOREST CT"]),
        (roles.ADDRESS, ["Hauptstraße", "Hauptstr.", "Haupt Strasse"]),
        (roles.ORGANISATION, ["Smith & Jones Limited", "SMITH AND JONES LTD."]),
        (roles.ORGANISATION, ["Bayer Aktiengesellschaft", "Bayer A.G.", "Bayer AG"]),
        (roles.NAME, ["Cider Vinegar, 2 L", "Cider Vinegar 2000ml", "cider vinegar 200 cl"]),
        (roles.SUFFIX, ["Jr.", "junior"]),
    ],
)
def test_a_role_gives_its_values_one_spelling(role, texts):
    assert len(set(read_column(texts, Style(KINDS.get(role, TEXT), role))[1])) == 1


@seeded
@given(st.dates(date(1901, 1, 1), date(2099, 12, 31)))
def test_a_date_in_any_spelling_is_that_date(day):
    spellings = [(format_date(day, "long", locale), DateStyle()) for locale in MONTH_LANGUAGES]
    spellings += [
        (f"{day:{form}}", DateStyle()) for form in ("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%m/%d/%Y", "%d-%b-%Y")
    ]
    spellings += [
        (f"{day:%d.%m.%Y}", DateStyle(day_first=True)),
        (f"{day:%d/%m/%y}", DateStyle(True, day.year + 9)),
    ]
    spellings.append((str((day - date(1899, 12, 30)).days), DateStyle(day_zero="1899-12-30")))
    for text, style in spellings:
        assert read_date(text, style) == (f"{day:%Y%m%d}", day.toordinal()), text


@seeded
@given(st.datetimes(datetime(1950, 1, 1), datetime(2050, 1, 1)), st.integers(-11, 12))
def test_a_time_in_any_zone_is_that_time(time, hours):
    time = time.replace(microsecond=0, tzinfo=UTC)
    local = time.astimezone(timezone(timedelta(hours=hours)))
    texts = [
        time.isoformat(),
        local.isoformat(),
        f"{local:%m/%d/%Y %I:%M:%S %p %z}",
        f"{local:%d %b %Y %H:%M:%S %z}",
    ]
    assert {read_date(text, DateStyle())[0] for text in texts} == {f"{time:%Y%m%d%H%M%S}".removesuffix("00")}


@seeded
@given(st.decimals(-(10**7), 10**7, places=2).filter(bool), st.sampled_from(["EUR", "GBP", "CHF"]))
def test_a_number_in_any_locale_is_that_number(number, currency):
    plain = f"{number.normalize():f}"
    for locale, read_as in {"en": "en", "de": "de", "fr": "de", "de_CH": "en", "en_IN": "en_IN"}.items():
        style = Style(NUMBER, numbers=NumberStyle(read_as))
        texts = [format_decimal(number, locale=locale), format_currency(number, currency, locale=locale)]
        assert read_column(texts, style)[1] == [plain, plain + currency], texts


@seeded
@given(st.integers(1, 99_999))
def test_a_weight_in_any_unit_is_that_weight(grams):
    texts = [f"{grams} g", f"{grams * 1000}mg", f"{Decimal(grams) / 1000:.4f} kg", f"{grams} grams"]
    assert {read_number(text, NumberStyle())[0] for text in texts} == {f"{grams}g"}


@pytest.mark.parametrize(
    ("address", "parts"),
    [
        ("9 St James Close, Leeds", ("9", "", "St James Close, Leeds")),
        ("FLAT 14B 220 CLOVER AVENUE", ("220", "14B", "CLOVER AVENUE")),
        ("12a High St, Apt. 3", ("12a", "3", "High St")),
        ("Hauptstraße 5", ("5", "", "Hauptstraße")),
        ("5th Avenue", ("", "", "5th Avenue")),
    ],
)
def test_house_and_flat_stand_apart_from_the_rest(address, parts):
    assert split_address(address) == parts


def test_short_forms_agree_with_their_long_ones_and_with_no_other():
    assert split_suffix("John Smith, Jr.") == ("John Smith", "jr") and split_suffix("Ivan Lee")[1] == ""
    assert names_agree("bill smith", "smith william") and names_agree("w smith", "william smith")
    assert not names_agree("bill smith", "wendy smith") and not names_agree("bill smith", "bill jones")
    assert organisations_agree("who", "world health organization") and organisations_agree("acme", "acme ltd")
    assert not organisations_agree("wto", "world health organization")
    assert not organisations_agree("acme gmbh", "acme ltd")


@pytest.mark.parametrize("text", ["POINT(-2.25 53.5)", "53.5, -2.25", "geo:53.5,-2.25", "53°30′N 2°15′W"])
def test_a_point_is_two_numbers(text):
    graph = Graph.from_triples("left", [], literals=[Literal("here", "at", text)])
    assert [field.spellings for field in fields_of(graph) if field.kind == NUMBER] == [["53.5"], ["-2.25"]]


def test_a_placeholder_says_nothing_however_rare_it_is():
    empty = [
        "n/a",
        "N/A",
        "Unknown",
        "--",
        "#N/A",
        "unbekannt",
        "noemail@x.org",
        "000-000-0000",
        "9999-12-31",
        "NA",
    ]
    assert all(empty_marks(empty))
    assert not any(
        empty_marks(["Nat", "Nan", "0", "99.99", "Unknown Pleasures Live", "nora@x.org", "US", "NA"])
    )


def test_a_value_that_recurs_is_a_placeholder_only_if_it_identifies_nobody_where_others_do():
    def placeholders(cells, role):
        style = Style(KINDS.get(role, TEXT), role)
        return read_field("p", Column.of(range(len(cells)), cells), style, len(cells)).placeholders

    own = [str(5_550_100 + 7 * number) for number in range(100)]
    assert placeholders([*own, *["4990001"] * 4], roles.PHONE) == set()
    assert placeholders([*own, *["4990001"] * 30], roles.PHONE) == {"4990001"}
    assert placeholders([*own, *["4990001"] * 30], roles.AMOUNT) == set()
    assert placeholders(["1900-01-01", "1950-03-02"], roles.BIRTH_DATE) == set()
    assert placeholders([*["1900-01-01"] * 3, "1950-03-02"], roles.BIRTH_DATE) == {"1900-01-01"}


def test_a_heading_makes_dates_of_a_column_in_which_many_have_lost_a_digit():
    texts = [f"19{year}0{year % 9 + 1}1{year % 9}"[: 7 if year % 5 < 2 else 8] for year in range(20, 100)]
    assert [possible_styles(texts, heading)[0].kind for heading in ("date_of_birth", "x")] == [DATE, NUMBER]
