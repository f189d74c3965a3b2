"""The networks, and the seam at which a backbone from another package joins them."""

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.grid import candidates_of
from whenabouts.networks.seam import Backbone, Inputs, Scores
from whenabouts.settings.section import Section

__all__ = ["Backbone", "Batch", "Inputs", "Scores", "Section", "Text", "candidates_of"]
