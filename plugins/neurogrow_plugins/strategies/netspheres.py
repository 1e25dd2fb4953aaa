"""NetSpheres (Torres Moreno and Gordon)."""

from neurogrow_plugins.strategies._hidden_layer import SphereLayer
from neurogrow_plugins.strategies.netlines import NetLines


class NetSpheres(NetLines):
    """Grow one hidden layer of spheres, each learning where the output is wrong (Torres Moreno and Gordon).

    This is NetLines with distance units. Every step lowers the training error, so growth ends with none.
    """

    name = "netspheres"
    layer = SphereLayer
