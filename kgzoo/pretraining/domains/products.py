"""Products in lines, with variants, later models and accessories."""

from typing import ClassVar

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.base import Domain, Row

VARIANTS = (
    ("black", "white", "red", "blue", "silver", "green", "grey", "pink"),
    ("S", "M", "L", "XL"),
    ("8GB", "16GB", "32GB", "64GB", "128GB"),
    ("250 ml", "330 ml", "500 ml", "750 ml", "1 L", "2 L"),
    ("100 g", "250 g", "500 g", "1 kg"),
    ("2005", "2006", "2007", "2008"),
    ("v2", "v3", "4.0", "5.0", "6"),
    ("standard", "deluxe", "pro", "premium", "upgrade"),
    ("2 pack", "3 pack", "5 user", "10 user"),
)


class Products(Domain):
    headings: ClassVar = {
        "name": "name title product",
        "brand": "brand manufacturer",
        "model": "model model_no sku",
        "kind": "category type",
        "about": "description",
        "price": "price cost",
        "barcode": "ean upc",
    }
    main = ("name",)
    volatile = (("kind",), ("about",))
    recoded = ("kind", "barcode")
    most_dirt = 0.05

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.brands = [chance.word().title() for _ in range(chance.count(2 + size / 60, 5 + size / 3))]
        self.kinds = [" ".join(chance.vocabulary(chance.randint(1, 2))) for _ in range(chance.count(4, 100))]
        self.words, self.noise = chance.vocabulary(1_200), chance.vocabulary(chance.count(10, 200))
        self.codes, self.length = chance.choice((0, 0, 0.5, 0.95, 1)), chance.randint(1, 5)
        self.variants, self.has_variant = (
            chance.sample(VARIANTS, chance.randint(1, 4)),
            chance.uniform(0.3, 1),
        )
        self.variety = chance.choice((self.variety, chance.uniform(0.3, 0.8)))
        self.markup, self.new_models = chance.choice((0, 0.05, 0.3)), chance.random()

    def new(self) -> Row:
        chance = self.chance
        code = f"{chance.letters(chance.randint(2, 4))}-{chance.digits(chance.randint(2, 4))}"
        line = [chance.choice((chance.word().title(), chance.zipf(self.words)))]
        line += [chance.zipf(self.words) for _ in range(chance.randrange(self.length))]
        return self._named(
            {
                "brand": chance.zipf(self.brands),
                "line": " ".join(line),
                "kind": chance.zipf(self.kinds),
                "variant": chance.choice(chance.choice(self.variants))
                if chance.happens(self.has_variant)
                else "",
                "model": code if chance.happens(self.codes) else "",
                "about": " ".join(chance.zipf(self.words) for _ in range(chance.count(5, 60))),
                "price": f"{chance.count(3, 900)}.{chance.choice(('99', '00', chance.digits(2)))}",
            }
        )

    def relative(self, row: Row) -> Row:
        chance, model, new = self.chance, row["model"], self.new()
        price = {"price": new["price"]} if chance.happens(0.5) else {}
        if not chance.happens(self.new_models):
            options = next(
                (options for options in self.variants if row["variant"] in options), self.variants[0]
            )
            variant = chance.other(options, row["variant"])
            return self._named(
                row | price | {"variant": variant, "model": model and model + variant[0].upper()}
            )
        if model and chance.happens(0.6):
            return self._named(row | {"price": new["price"], "model": model[:-2] + chance.digits(2)})
        changed = chance.choice(({"kind": new["kind"]}, {"line": f"{row['line']} {chance.zipf(self.words)}"}))
        return self._named(row | changed | {column: new[column] for column in ("price", "model", "about")})

    def written(self, row: Row, source: int) -> Row:
        chance, loss = self.chance, self.variety * self.habit("terse", source)
        model = row["model"].replace("-", chance.choice(("", " ", "-")) if self.varies(2) else "-")
        parts = [
            "" if chance.happens(loss) else row["brand"],
            " ".join(chance.thinned(row["line"].split(), loss)),
            "" if chance.happens(loss) else row["kind"],
            "" if chance.happens(loss / 3) else row["variant"],
            ""
            if chance.happens(loss / 2)
            else model + (chance.letters(1) if model and self.varies(0.2) else ""),
        ]
        parts += [chance.zipf(self.noise) for _ in range(6) if self.varies(self.habit("wordy", source))]
        if self.habit("code first", source) < 0.3:
            parts.insert(1, parts.pop(4))
        about = chance.thinned(row["about"].split(), min(0.95, 2 * loss))
        name = " ".join(filter(None, parts))
        return row | {
            "name": name,
            "about": " ".join([name, *about] if self.habit("named again", source) < 0.5 else about),
            "price": f"{float(row['price']) * chance.lognormvariate(0, self.markup):.2f}",
        }

    def _named(self, row: Row) -> Row:
        name = " ".join(filter(None, (row[part] for part in ("brand", "line", "kind", "variant", "model"))))
        return row | {"name": name, "barcode": self.chance.digits(13)}
