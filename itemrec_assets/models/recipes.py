"""Every model that is trained from a recipe, in the order in which reports show them."""

from itemrec_assets.models.als import IMPL
from itemrec_assets.models.counts import COUNTS
from itemrec_assets.models.ease import EASE
from itemrec_assets.models.itemx import ITEMX
from itemrec_assets.models.paper import ITEM, ITEMC
from itemrec_assets.models.popularity import POPULAR, SAME_ARTIST
from itemrec_assets.models.svd import SVD

RECIPES = {
    recipe.name: recipe
    for recipe in (IMPL, ITEM, ITEMC, ITEMX, SVD, COUNTS, EASE, POPULAR, SAME_ARTIST)
}
