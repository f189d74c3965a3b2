"""Ridge regression for many targets at once, with every fold's held-out answers from one pass over the rows."""

import torch
from torch import Tensor


class Ridge:
    def __init__(self, inputs: Tensor, folds: Tensor) -> None:
        # With fewer rows than columns, the solution lies in the rows' span, where it is far cheaper to find.
        self._basis = torch.linalg.qr(inputs.T).Q if len(inputs) < inputs.shape[1] else None
        self._inputs = inputs if self._basis is None else inputs @ self._basis
        self._members = [(folds == fold).nonzero()[:, 0] for fold in folds.unique()]
        self._products = [(own := self._inputs[each]).T @ own for each in self._members]
        self._product = torch.stack(self._products).sum(0)

    def held_out(self, targets: Tensor, penalty: float) -> Tensor:
        """Each row's targets, as fitted without its fold."""
        answers, moments = torch.zeros_like(targets), self._inputs.T @ targets
        for members, product in zip(self._members, self._products, strict=True):
            own = self._inputs[members]
            answers[members] = own @ _solved(self._product - product, moments - own.T @ targets[members], penalty)
        return answers

    def weights(self, targets: Tensor, penalty: float) -> Tensor:
        weights = _solved(self._product.clone(), self._inputs.T @ targets, penalty)
        return weights if self._basis is None else self._basis @ weights


def _solved(product: Tensor, moments: Tensor, penalty: float) -> Tensor:
    product.diagonal().add_(penalty)
    return torch.cholesky_solve(moments, torch.linalg.cholesky(product))
