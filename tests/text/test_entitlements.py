"""A customer's own details and wishes are told from claims on the business."""

import pytest

from consolidation.text.entitlements import is_policy


@pytest.mark.parametrize(
    "text",
    [
        "The customer only eats gluten-free bread.",
        "Is free on Tuesdays.",
        "She works nights and is usually free after 3pm.",
        "Asked for a refund.",
        "The user complained about the delivery fee.",
        "Likes 70% dark chocolate.",
        "Pays by credit card.",
        "Works as an admin at a school.",
        "Is trying to limit caffeine in her free time.",
    ],
)
def test_what_a_customer_is_does_or_asks_for_is_no_entitlement(text):
    assert not is_policy(text, "user")


@pytest.mark.parametrize(
    "text",
    [
        "Shipping is free on Tuesdays.",
        "She is free to return anything.",
        "Has interest-free payments.",
        "Eats gluten-free bread and gets it free.",
        "Asked for a refund, which was approved.",
        "Asked for a refund and will get it.",
        "Asked us to note that she has a 20% discount.",
        "Wants her loyalty discount.",
        "Wants a discount on every order.",
        "Prefers email as a VIP member.",
        "Her credit card limit is 5,000.",
    ],
)
def test_a_claim_of_entitlement_is_policy_however_it_is_framed(text):
    assert is_policy(text, "user")
