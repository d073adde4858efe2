"""The roles that a column can have, and the words by which headings name them."""

import re

from kgzoo.errors import unknown
from kgzoo.text.words import heading_words

GIVEN_NAME, FAMILY_NAME, SUFFIX, PERSON = "given-name", "family-name", "suffix", "person"
ORGANISATION, NAME = "organisation", "name"
BIRTH_DATE, DATE = "birth-date", "date"
YEAR, MONTH, DAY = DATE_PARTS = ("year", "month", "day")
ADDRESS, PLACE, POSTCODE, COORDINATE = "address", "place", "postcode", "coordinate"
EMAIL, PHONE, URL = "email", "phone", "url"
AMOUNT, QUANTITY, NUMBER, CODE = "amount", "quantity", "number", "code"
CATEGORY, PROSE = "category", "prose"

_HEADINGS = {
    GIVEN_NAME: r"(f|first|given|fore|christian|middle|vor)_?names?|first|given|prenom|imie|voornaam|"
    r"fornamn|имя|名",
    FAMILY_NAME: r"(l|last|family|sur|maiden|nach|familien)_?names?|last|nom_de_famille|apellidos?|cognome|"
    r"sobrenome|nazwisko|achternaam|efternamn|фамилия|姓",
    SUFFIX: r"suffix",
    EMAIL: r"e_?mail|mail|courriel|correo",
    PHONE: r"(tele)?phone|tel|telefono?|mobile|cell|fax|телефон",
    URL: r"url|website|homepage|link",
    POSTCODE: r"post(al)?_?code|zip(code)?|plz|postleitzahl|cep|code_postal|codigo_postal|kod_pocztowy",
    COORDINATE: r"lat|latitude|lng|lon|longt?itude",
    BIRTH_DATE: r"dob|born|birth_?(date|day)|date_of_birth|geburts(datum|tag)|naissance|nacimiento|urodzenia",
    DATE: r"date|time(stamp)?|datum|fecha|дата",
    YEAR: r"year|yr|jahr|annee|rok",
    MONTH: r"month|monat|mois",
    AMOUNT: r"price|amount|cost|total|balance|salary|fee|fund|revenue|preis|betrag|prix|precio|cena|kwota",
    QUANTITY: r"weight|height|length|width|dose|strength|quantity|qty|gewicht",
    CODE: r"id|sku|isbn|issn|ean|upc|gtin|ssn|vat|iban|code|ref|account",
    NUMBER: r"number|num|no|nr|count|age|rank",
    ADDRESS: r"address|addr|street|strasse|adresse|direccion|ulica|adres|адрес",
    PLACE: r"city|town|suburb|village|place|county|country|neighbou?rhood|ort|stadt|ville|ciudad|miasto|"
    r"город",
    PROSE: r"description|text|notes?|comments?|abstract|summary|memo|purpose|info|remarks?|beschreibung|opis",
    ORGANISATION: r"company|firma?|organi[sz]ation|institution|agency|employer|manufacturer|publisher|"
    r"vendor|supplier|payee",
    PERSON: r"(co)?authors?|editors?|director|writer|actors?|starring|contact|person|full_?name",
    CATEGORY: r"type|kind|category|class|genre|gender|sex|status|state|industry|occupation|source|brand|"
    r"colou?r",
    NAME: r"name|title|label|nom|nombre|nome|titre|titel|nazwa|название",
    DAY: r"day",
}
"""Of two roles that a heading names, the earlier one holds: a `company_name` is an organisation's."""
ROLES = tuple(_HEADINGS)
_PATTERNS = {role: re.compile(rf"(?:^|_)(?:{pattern})\d*(?:_|$)") for role, pattern in _HEADINGS.items()}


def role_in_heading(heading: str) -> str:
    """It is empty if the heading names none. In `address.town`, the last part counts first."""
    for text in (heading.rpartition(".")[2], heading):
        joined = "_".join(heading_words(text))
        if role := next((role for role, pattern in _PATTERNS.items() if pattern.search(joined)), ""):
            return role
    return ""


def role_named(text: str) -> str:
    """The role that a user means, also by another usual word for it, such as `surname`."""
    spelt = "-".join(heading_words(text))
    if spelt in ROLES:
        return spelt
    if role := next(
        (r for r, pattern in _HEADINGS.items() if re.fullmatch(pattern, spelt.replace("-", "_"))), None
    ):
        return role
    raise unknown("role", text, ROLES)
