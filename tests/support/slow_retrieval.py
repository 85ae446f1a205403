"""Retrieval figures from their definitions, one query and one order at a time."""

import itertools
import math

import numpy as np


def distances_and_grades(query_codes, gallery_codes, query_labels, gallery_labels, leave_one_out=False):
    for row, (code, label) in enumerate(zip(np.asarray(query_codes), np.asarray(query_labels), strict=True)):
        distances = ((code > 0) != (np.asarray(gallery_codes) > 0)).sum(axis=1)
        if np.ndim(label):
            grades = (np.asarray(gallery_labels) * label).sum(axis=1).astype(int)
        else:
            grades = (np.asarray(gallery_labels) == label).astype(int)
        yield (np.delete(distances, row), np.delete(grades, row)) if leave_one_out else (distances, grades)


def figures(ranked, k, ap_divisor="found", gain="exponential"):
    """Of one ranking, given as each item's number of shared labels."""
    ranked = [int(grade) for grade in ranked]
    relevant = sum(grade > 0 for grade in ranked)
    hits, grade_sum, precisions, acgs = 0, 0, 0.0, 0.0
    for rank, grade in enumerate(ranked[:k], 1):
        grade_sum += grade
        if grade:
            hits += 1
            precisions += hits / rank
            acgs += grade_sum / rank

    def dcg(grades):
        gains = (grade if gain == "linear" else 2**grade - 1 for grade in grades[:k])
        return sum(each / math.log2(1 + rank) for rank, each in enumerate(gains, 1))

    return {
        "ap": precisions / {"found": hits, "capped": min(k, relevant), "total": relevant}[ap_divisor] if hits else 0,
        "precision": hits / k,
        "recall": hits / relevant if relevant else 0,
        "ndcg": dcg(ranked) / dcg(sorted(ranked, reverse=True)) if relevant else 0,
        "acg": grade_sum / k,
        "wap": acgs / hits if hits else 0,
    }


def by_index(distances, grades, k, **options):
    return figures(grades[np.argsort(distances, kind="stable")], k, **options)


def over_all_orders(ties, distances, grades, k, **options):
    groups = [itertools.permutations(grades[distances == distance]) for distance in sorted(set(distances))]
    orders = [figures(sum(order, ()), k, **options) for order in itertools.product(*groups)]
    combine = {"expected": np.mean, "best": max, "worst": min}[ties]
    return {name: combine([order[name] for order in orders]) for name in orders[0] if name != "wap"}


def balls(distances, grades, bits):
    """For each radius: the relevant items and all items within it."""
    return np.array([[np.sum((distances <= r) & (grades > 0)), np.sum(distances <= r)] for r in range(bits + 1)]).T
