"""Which of a request's names goes to which opening."""

from collections.abc import Sequence
from itertools import combinations

from kgflow.nlu.outlining.offers import Offer, Offers, lack
from kgflow.nlu.outlining.openings import Opening, Takes, identity


def place_names(
    openings: Sequence[tuple[Opening, bool]], on_offer: Offers
) -> tuple[list[Offer], float]:
    """The offers to take, and the cost of what stays open. A goal's openings come with True."""
    lacks = {each.identity: lack(each, of_goal=own) for each, own in openings}
    offers = [offer for each, own in openings for offer in on_offer.to(each, own)]
    placed, used = [], set()
    for offer in sorted(offers, key=lambda offer: lacks[offer.opening.identity] - offer.gain):
        opening = offer.opening
        if offer.name in used or opening.identity not in lacks:
            continue
        if offer.pair and opening.partner:
            partners = str(opening.partner.type), identity(opening.action, opening.partner)
            if all(lacks.pop(each, None) is None for each in partners):
                continue
        del lacks[opening.identity]
        used.add(offer.name)
        placed.append(offer)
    if len(placed) > 1:
        _uncross(placed, offers)
        _improve(placed, [each for each in offers if each.opening.identity in lacks])
    return placed, sum(lacks.values())


def _uncross(placed: list[Offer], offers: list[Offer]) -> None:
    """The neediest opening chose first, so two names may be worth more in each other's places."""
    known = {(each.name, each.opening): each for each in offers if not each.pair}
    for a, b in combinations((n for n, each in enumerate(placed) if not each.pair), 2):
        one = known.get((placed[b].name, placed[a].opening))
        other = known.get((placed[a].name, placed[b].opening))
        if one and other and one.gain + other.gain > placed[a].gain + placed[b].gain:
            placed[a], placed[b] = one, other


def _improve(placed: list[Offer], free: list[Offer]) -> None:
    """A name that a swap has put into an option may be worth more in another that is free."""
    options = (Takes.TEXT, Takes.TITLE)
    free = [each for each in free if each.opening.takes in options and each.opening.port.optional]
    for number, offer in enumerate(placed):
        if offer.opening.takes in options and offer.opening.port.optional:
            others = (each for each in free if each.name is offer.name)
            placed[number] = best = max((offer, *others), key=lambda each: each.gain)
            free = [each for each in free if each.opening is not best.opening]
