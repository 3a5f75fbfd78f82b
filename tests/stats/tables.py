"""Small published tables."""

import numpy as np

#: Young H, Conklin JJ, DIA Medical Imaging Continuum 2008, "Kappa Example": two readers, four categories.
YOUNG_CONKLIN = np.array([[52, 40, 18, 2], [15, 35, 10, 5], [15, 16, 24, 15], [3, 7, 21, 43]])
#: Shrout PE, Fleiss JL, Psychol Bull 1979;86:420, table 2: six targets, four judges.
SHROUT_FLEISS = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
#: Bland JM, Altman DG, Lancet 1986;327:307: first peak flow by Wright and by mini Wright meter, l/min.
WRIGHT = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
MINI_WRIGHT = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]


def reads_in(table):
    """The two readers' reads that a table of counts stands for."""
    rows, columns = np.indices(table.shape)
    return np.repeat(rows.ravel(), table.ravel()), np.repeat(columns.ravel(), table.ravel())


def long_form(table):
    """Case, reader and value for each cell of a cases × readers table that isn't NaN."""
    case, reader = np.nonzero(~np.isnan(table))
    return case, reader, table[case, reader]


def plain_jackknife(statistic, subjects, forward=np.arctanh, back=np.tanh):
    """The textbook loop. `statistic` takes a mask of the cases to keep."""
    from scipy import stats

    left_out = forward(np.array([statistic(subjects != subject) for subject in np.unique(subjects)]))
    count = len(left_out)
    error = np.sqrt((count - 1) / count * ((left_out - left_out.mean(axis=0)) ** 2).sum(axis=0))
    centre, margin = forward(statistic(np.ones(len(subjects), bool))), stats.t.ppf(0.975, count - 1) * error
    return back(centre - margin), back(centre + margin)
