"""Invented customers, and the same people as a CRM with other headings has them."""

import random

from faker import Faker


def customers(count, seed=0):
    (fake := Faker("en_GB")).seed_instance(seed)
    return [
        {
            "id": f"c{seed}-{number}",
            "first_name": fake.first_name(),
            "last_name": fake.last_name(),
            "born": f"{fake.date_time_between_dates(-(10**9), 10**9):%Y-%m-%d}",
            "email": fake.email(),
            "city": fake.city(),
        }
        for number in range(count)
    ]


def in_crm(rows):
    """A third have another e-mail, and a fifth a slip in the name."""
    rng = random.Random(0)
    return [
        {
            "id": f"k{row['id']}",
            "contact": f"{row['first_name']} {row['last_name'][: -1 if rng.random() < 0.2 else None]}",
            "dob": "/".join(row["born"].split("-")[::-1]),
            "mail": row["email"] if rng.random() > 0.3 else f"user{rng.randrange(10**6)}@work.example",
            "town": row["city"],
        }
        for row in rows
    ]
