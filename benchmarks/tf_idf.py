"""A baseline for the step models that knows only which words a text has."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from procedural.core.procedures import Procedure
from procedural.step_model import scores
from procedural.step_model.card import Figures
from procedural.step_model.networks.batches import Batch, asking, in_groups
from procedural.step_model.networks.network import Answers

_PAIRS_A_LIST = 12


class TfIdf:
    """Relevance is by the cosine of step and title, and order by a linear score of each step."""

    def __init__(self, train: Sequence[Procedure]) -> None:
        self._words = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(_texts(train))
        self._cues = [_with_pairs_of_words().fit(texts) for texts in _parts(train)]
        rng = np.random.default_rng(0)
        cosines, relevant, differences, earlier = [], [], [], []
        for group in in_groups(train):
            batch = asking(group, rng)
            cosine, difference = self._features(batch)
            chosen = rng.permutation(len(batch.order.truth))[: _PAIRS_A_LIST * len(group)]
            cosines.append(cosine)
            relevant.append(batch.relevance.truth)
            differences.append(difference[chosen])
            earlier.append(batch.order.truth[chosen])
        self._relevance = LogisticRegression(C=1e4).fit(np.vstack(cosines), np.hstack(relevant))
        self._order = LogisticRegression(C=0.3, fit_intercept=False)
        self._order.fit(sparse.vstack(differences), np.hstack(earlier))

    def figures(self, procedures: Sequence[Procedure]) -> Figures:
        rng, marks = np.random.default_rng(0), []
        for group in in_groups(procedures):
            batch = asking(group, rng)
            cosine, difference = self._features(batch)
            relevance = torch.tensor(self._relevance.decision_function(cosine))
            order = torch.tensor(difference @ self._order.coef_[0])
            marks.append(scores.mark(batch, Answers(relevance, order)))
        return scores.figures(scores.gathered(marks))

    def _features(self, batch: Batch) -> tuple[np.ndarray, sparse.csr_matrix]:
        steps = self._words.transform(_texts(batch.procedures))
        titles = self._words.transform([p.section or p.topic for p in batch.procedures])
        cosines = (titles @ steps.T).toarray()[batch.relevance.first, batch.relevance.second]
        parts = zip(self._cues, _parts(batch.procedures), strict=True)
        cues = sparse.hstack([words.transform(texts) for words, texts in parts]).tocsr()
        return cosines[:, None], cues[batch.order.first] - cues[batch.order.second]


def _with_pairs_of_words() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, min_df=3, ngram_range=(1, 2), token_pattern=r"\w+")


def _parts(procedures: Sequence[Procedure]) -> tuple[list[str], list[str]]:
    steps = [step for procedure in procedures for step in procedure.steps]
    return [step.gist for step in steps], [step.explanation or "" for step in steps]


def _texts(procedures: Sequence[Procedure]) -> list[str]:
    return [f"{s.gist} {s.explanation or ''}" for p in procedures for s in p.steps]
