from .label import Label as Label
from .noise import corrupt as corrupt
from .options import Reading as Reading
from .reading import read as read
from .shifting import shift as shift
from .survey import check as check
from .writing import convert as convert
from .writing import write as write
