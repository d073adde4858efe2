"""Two generated address books with a known answer. The right one has typos and its own schema."""

import numpy as np

from kgzoo.zoo.datasets.generate import SYLLABLES


def address_books(size=150, lacking=0.2, seed=0):
    """Left and right triples, and the true links between people. Each side lacks some of them."""
    rng = np.random.default_rng(seed)

    def word(syllables):
        return "".join(rng.choice(SYLLABLES, syllables)).title()

    firsts, lasts, towns = ([word(n) for _ in range(count)] for n, count in ((2, 30), (3, size // 2), (3, 8)))
    left, right, links = [], [], []
    for n, m in enumerate(rng.permutation(size)):
        name, street = f"{rng.choice(firsts)} {rng.choice(lasts)}", f"{rng.integers(1, 99)} {word(3)} Road"
        phone, town, luck = f"555-{rng.integers(10**4):04}", str(rng.choice(towns)), rng.random()
        if luck > lacking:
            left += [(f"p{n}", "name", name), (f"p{n}", "phone", phone), (f"p{n}", "type", "Person")]
            left += [(f"p{n}", "home", f"a{n}"), (f"a{n}", "street", street), (f"a{n}", "town", town)]
        if luck < 1 - lacking:
            typed = name[:-1] if rng.random() < 0.3 else name
            right += [(f"p{m}", "fullName", typed), (f"p{m}", "tel", phone.replace("-", " "))]
            right += [(f"p{m}", "type", "Customer"), (f"a{m}", "resident", f"p{m}")]
            right += [(f"a{m}", "line", street), (f"a{m}", "city", town)]
        if lacking < luck < 1 - lacking:
            links.append((f"p{n}", f"p{m}"))
    return left, right, links


def tsv(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)
