"""Data sets from the rows of a table.

Without replacement, data sets that are a large share of the table are all alike. With replacement they differ as
fresh ones do, but a third of their rows can be copies, from which a learner learns nothing new. So the rows that are
tested are drawn with replacement, and for training each copy gives way to a row that was not drawn.
"""

import dataclasses
from functools import cached_property

import numpy as np

from calib.splitting.sample import Sample
from calib.splitting.splitter import choose, in_order
from calib.tabular.features import CodedTable
from calib_kernels.arrays import Datasets, Rows, Seeds
from calib_kernels.random.streams import child_seeds
from calib_kernels.sources.populations import table_rows
from calib_kernels.splits.distinct_rows import without_copies


@dataclasses.dataclass(frozen=True, eq=False)
class TableDraws:
    coded: CodedTable

    @cached_property
    def without_features(self) -> "TableDraws":
        return TableDraws(dataclasses.replace(self.coded, X=self.coded.X[:, :0].copy()))

    def sample(self, seeds: Seeds, n: int, replace: bool) -> Sample:
        spare_seeds, order_seeds = child_seeds(seeds, 0, 2).T.copy()
        rows, groups = self._rows(seeds, n, replace)
        distinct = places = None
        if replace:
            distinct, places = without_copies(rows, self._rows(spare_seeds, n, False)[0], len(self.coded.y))
        if groups is not None:  # splitters take the first rows for a random sample
            order = choose(order_seeds, in_order(len(seeds), n), 1, n, None)[:, 0]
            rows, groups = (np.take_along_axis(one, order, axis=1) for one in (rows, groups))
            if distinct is not None and places is not None:
                moved_to = np.empty_like(order)
                np.put_along_axis(moved_to, order, np.arange(n), axis=1)
                places = np.take_along_axis(moved_to, places, axis=1)
                distinct, places = (np.take_along_axis(one, order, axis=1) for one in (distinct, places))
        return self._of_rows(rows, groups, None if distinct is None else self._of_rows(distinct), places)

    def _of_rows(
        self, rows: Rows, groups: Rows | None = None, training: Sample | None = None, places: Rows | None = None
    ) -> Sample:
        coded = self.coded
        data = Datasets(coded.X.take(rows, axis=0), coded.y.take(rows), coded.n_classes)
        return Sample(data, groups, rows, None if coded.groups is None else coded.groups.take(rows), training, places)

    @cached_property
    def _members(self) -> tuple[Rows, np.ndarray, np.ndarray]:
        """The table's rows sorted by group, and each group's start and size in those."""
        assert self.coded.groups is not None
        sizes = np.bincount(self.coded.groups)
        return np.argsort(self.coded.groups, kind="stable").astype(np.int32), np.cumsum(sizes) - sizes, sizes

    def _rows(self, seeds: Seeds, n: int, replace: bool) -> tuple[Rows, Rows | None]:
        """Row numbers; with groups also the draw that gave each. The last group is cut to make `n` rows."""
        if self.coded.groups is None:
            return table_rows(seeds, n, len(self.coded.y), replace), None
        members, starts, sizes = self._members
        most = -(-n // int(sizes.min()))
        drawn = table_rows(seeds, most if replace else min(most, len(sizes)), len(sizes), replace)
        taken = np.diff(np.minimum(np.cumsum(sizes[drawn], axis=1), n), axis=1, prepend=0)
        draws = np.repeat(in_order(*drawn.shape), taken.ravel()).reshape(len(seeds), n)
        groups = np.take_along_axis(drawn, draws, axis=1)
        # Counting on from a random row, so that the group which is cut does not always lose its last rows.
        within = (np.arange(n) + (seeds >> np.uint64(33)).astype(np.intp)[:, None]) % sizes[groups]
        return members[starts[groups] + within], draws
