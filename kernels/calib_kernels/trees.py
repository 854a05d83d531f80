"""Decision trees, grown only where a test row goes."""

from typing import NamedTuple

import numpy as np

from calib_kernels.arrays import Datasets, Floats, Rows, Splits
from calib_kernels.jit import kernel

SQUARES, GINI, ENTROPY = range(3)


class Rules(NamedTuple):
    criterion: int
    max_depth: int
    min_leaf: int
    min_split: int
    min_deviance: float


@kernel
def _term(criterion: int, value: float, size: int) -> float:
    if criterion == ENTROPY:
        return value * np.log(value / size) if value > 0 else 0.0
    return value * value / size


@kernel
def leaf_means(data: Datasets, order: Rows, splits: Splits, rules: Rules) -> Floats:
    """The mean response, or the class shares, of each test row's leaf; `order` is (trials, features, pool)."""
    width, n_features, pool = max(data.n_classes, 1), data.X.shape[2], splits.pool
    out = np.zeros((splits.test.shape[0], splits.test.shape[1], splits.test.shape[2], width))
    columns, spare = np.empty((n_features, pool), np.int32), np.empty(pool, np.int32)
    total, left, keep = np.empty(width), np.empty(width), np.empty(pool, np.bool_)
    tests = np.empty(splits.test.shape[2], np.int32)
    for t in range(out.shape[0]):
        X, y = data.X[t], data.y[t]
        for s in range(out.shape[1]):
            keep[:] = True
            for i in range(splits.n_held[t, s]):
                keep[splits.held[t, s, i]] = False
            n = 0
            for f in range(n_features):
                n = 0
                for row in order[t, f]:
                    if keep[row]:
                        columns[f, n] = row
                        n += 1
            for i in range(len(tests)):
                tests[i] = i
            stack, least = [(0, n, 0, np.int64(splits.n_test[t, s]), 0)], 0.0
            while stack:
                start, stop, first, last, depth = stack.pop()
                if first == last:
                    continue
                n, origin, deviance, pure = stop - start, y[columns[0, start]], 0.0, True
                total[:] = 0
                for row in columns[0, start:stop]:
                    pure &= y[row] == origin
                    if data.n_classes:
                        total[int(y[row])] += 1
                        deviance += rules.criterion != ENTROPY
                    else:
                        total[0] += y[row] - origin
                        deviance += (y[row] - origin) ** 2
                base = 0.0
                for c in range(width):
                    base += _term(rules.criterion, total[c], n)
                deviance -= base
                if depth == 0:
                    least = rules.min_deviance * deviance * (1 - 1e-12)
                best, feature, middle = -np.inf, -1, 0
                if not pure and n >= rules.min_split and depth < rules.max_depth and deviance >= least:
                    for f in range(n_features):
                        left[:] = 0
                        for i in range(start + 1, stop - rules.min_leaf + 1):
                            row = columns[f, i - 1]
                            if data.n_classes:
                                left[int(y[row])] += 1
                            else:
                                left[0] += y[row] - origin
                            if i - start >= rules.min_leaf and X[row, f] < X[columns[f, i], f]:
                                gain = 0.0
                                for c in range(width):
                                    gain += _term(rules.criterion, left[c], i - start)
                                    gain += _term(rules.criterion, total[c] - left[c], stop - i)
                                if gain > best + 1e-12 * deviance:
                                    best, feature, middle = gain, f, i
                if feature < 0:
                    for i in tests[first:last]:
                        for c in range(width):
                            out[t, s, i, c] = total[c] / n + (0.0 if data.n_classes else origin)
                    continue
                low, high = X[columns[feature, middle - 1], feature], X[columns[feature, middle], feature]
                threshold = low / 2 + high / 2 if low / 2 + high / 2 < high else low
                for f in range(n_features):
                    a, b = start, 0
                    for row in columns[f, start:stop]:
                        columns[f, a] = spare[b] = row
                        a += X[row, feature] <= threshold
                        b += X[row, feature] > threshold
                    for i in range(b):
                        columns[f, a + i] = spare[i]
                a = first
                for i in range(first, last):
                    if X[splits.test[t, s, tests[i]], feature] <= threshold:
                        tests[a], tests[i] = tests[i], tests[a]
                        a += 1
                stack.append((start, middle, first, a, depth + 1))
                stack.append((middle, stop, a, last, depth + 1))
    return out
