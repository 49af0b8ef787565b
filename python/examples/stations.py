"""Statistics for each weather station, from more readings than one worker needs to hold.

Each chunk of readings is reduced where it is made, and only a few numbers for each station travel.
The readings are simulated. Real ones would come from `dask.array.from_zarr` or from xarray.
"""

import argparse

import dask
import dask.array as da
import lanefold
import numpy as np
from distributed import Client, LocalCluster

STATIONS = 12
CHUNK = 1_000_000


def simulate(chunks: int) -> tuple[da.Array, da.Array]:
    """The station of each reading, in no order, and its temperature, which is NaN if it was lost."""
    random, size = da.random.default_rng(0), chunks * CHUNK
    stations = random.integers(STATIONS, size=size, chunks=CHUNK)
    temperatures = stations + random.normal(0, 5, size, chunks=CHUNK)
    return stations, da.where(random.random(size, chunks=CHUNK) < 0.02, np.nan, temperatures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=100, help="how many millions of readings")
    stations, temperatures = simulate(parser.parse_args().chunks)

    # Nothing runs yet. Computing them all together makes each chunk only once.
    ops = ["nancount", "nanmean", "nanstd", "nanmin", "nanmax", "nanargmax"]
    lazy = [lanefold.reduce_groups(op, temperatures, stations, STATIONS) for op in ops]
    cluster = LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        columns = dask.compute(*lazy)

    print("station  readings    mean  spread  lowest  highest  its reading")
    for station, row in enumerate(zip(*columns, strict=True)):
        print("{:7} {:9} {:7.2f} {:7.2f} {:7.2f} {:8.2f} {:12}".format(station, *row))


if __name__ == "__main__":
    main()
