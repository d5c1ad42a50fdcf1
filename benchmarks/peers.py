"""Other selectors, each at its defaults, on a table that scikit-learn can take."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression, LogisticRegressionCV, lasso_path
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

warnings.filterwarnings("ignore", message="The least populated class")
warnings.filterwarnings("ignore", message="y_pred contains classes")


def _encoded(model: Any) -> Pipeline:
    """`model` after imputing, scaling and one-hot coding."""
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encode = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    return make_pipeline(encode, model)


def stock_svm() -> Pipeline:
    """scikit-learn's SVM with class weights."""
    return _encoded(SVC(class_weight="balanced"))


def logistic() -> Pipeline:
    """Logistic regression on all features."""
    return _encoded(LogisticRegression(max_iter=1000))


def forest(X: pd.DataFrame, y: pd.Series, seed: int) -> tuple[Pipeline, list[str]]:
    """A random forest of 500 trees, and the features that it uses: all."""
    return _encoded(RandomForestClassifier(500, random_state=seed)).fit(X, y), list(X.columns)


def lasso(X: pd.DataFrame, y: pd.Series, seed: int) -> tuple[Pipeline, list[str]]:
    """L1 logistic regression at its best 5-fold log loss, and the features that it uses."""
    model = LogisticRegressionCV(
        Cs=np.logspace(-2, 2, 20),
        cv=StratifiedKFold(5, shuffle=True, random_state=seed),
        penalty="l1",
        solver="liblinear",
        scoring="neg_log_loss",
        intercept_scaling=10,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):
        fitted = _encoded(model).fit(X, y)
    return fitted, _used(X, model.coef_[0])


def _used(X: pd.DataFrame, coefficients: np.ndarray) -> list[str]:
    numbers = list(X.select_dtypes("number").columns)
    others = X.columns.drop(numbers)
    sources = numbers + [name for name in others for _ in range(X[name].nunique(dropna=False))]
    return sorted(set(np.array(sources)[coefficients != 0]))


def linear_lasso(X: pd.DataFrame, y: pd.Series, groups: Any, seed: int) -> tuple[Pipeline, list]:
    """The lasso at its best 5-fold squared error, with whole groups held out."""
    units = np.arange(len(y)) if groups is None else groups
    model = LassoCV(cv=list(GroupKFold(5, shuffle=True, random_state=seed).split(X, y, units)))
    with warnings.catch_warnings(action="ignore"):
        return _encoded(model).fit(X, y), _used(X, model.coef_)


def coxnet(X: pd.DataFrame, y: np.ndarray, _: Any, seed: int) -> tuple[Pipeline, list[str]]:
    """scikit-survival's Coxnet at its best 5-fold concordance, as its user guide tunes it."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    with warnings.catch_warnings(action="ignore"):
        path = CoxnetSurvivalAnalysis(l1_ratio=0.9, alpha_min_ratio=0.01, n_alphas=30)
        grid = {"alphas": [[alpha] for alpha in _encoded(path).fit(X, y)[-1].alphas_]}
        folds = KFold(5, shuffle=True, random_state=seed)
        search = GridSearchCV(CoxnetSurvivalAnalysis(l1_ratio=0.9), grid, cv=folds, error_score=0.5)
        return _encoded(search).fit(X, y), _used(X, search.best_estimator_.coef_[:, 0])


def survival_forest(X: pd.DataFrame, y: np.ndarray, _: Any, seed: int) -> tuple[Pipeline, list]:
    """scikit-survival's random survival forest, of 100 trees with its guide's leaves."""
    from sksurv.ensemble import RandomSurvivalForest

    model = RandomSurvivalForest(min_samples_leaf=15, low_memory=True, random_state=seed)
    return _encoded(model).fit(X, y), list(X.columns)


def knockoffs(X: pd.DataFrame, y: pd.Series, seed: int) -> list[str]:
    """knockpy's fixed-X filter at 20%, on the mutations that Barber and Candes (2015) keep."""
    from knockpy import KnockoffFilter

    X = X.loc[:, X.sum() >= 3]
    X = X.loc[:, ~X.T.duplicated(keep=False)]
    np.random.seed(seed)  # noqa: NPY002 - knockpy draws from the global generator
    with warnings.catch_warnings(action="ignore"):
        knockoff = KnockoffFilter(ksampler="fx", fstat="lasso")
        chosen = knockoff.forward(X=as_numbers(X), y=(y - y.mean()).to_numpy(), fdr=0.2)
    return list(X.columns[chosen > 0])


def as_numbers(X: pd.DataFrame) -> np.ndarray:
    """One standardised column per feature, with categories as codes and gaps filled."""
    numeric = X.select_dtypes("number")
    codes = X.apply(lambda c: c if c.name in numeric else pd.factorize(c, sort=True)[0])
    filled = SimpleImputer(keep_empty_features=True).fit_transform(codes.astype(float))
    return StandardScaler().fit_transform(filled)


def boruta(X: pd.DataFrame, y: pd.Series, seed: int, n_jobs: int = 1) -> list[str]:
    """BorutaPy with the forest that its manual recommends."""
    from boruta import BorutaPy

    forest = RandomForestClassifier(n_jobs=n_jobs, class_weight="balanced", max_depth=5)
    selector = BorutaPy(forest, n_estimators="auto", random_state=seed)
    return list(X.columns[selector.fit(as_numbers(X), pd.factorize(y)[0]).support_])


def stability_selection(X: pd.DataFrame, y: pd.Series, seed: int, paths: int = 500) -> list[str]:
    """Meinshausen and Bühlmann's (2010), with a lasso path of 30 steps on each half of the rows.

    Stabl also doubles the features by artificial ones, and fits classes by a logistic lasso.
    """
    values, rng = as_numbers(X), np.random.default_rng(seed)
    target = y.to_numpy(float) if y.nunique() > 2 else pd.factorize(y)[0].astype(float)
    highest = abs(values.T @ (target - target.mean())).max() / len(y)

    def chosen(rows: np.ndarray) -> np.ndarray:
        centred = values[rows] - values[rows].mean(axis=0), target[rows] - target[rows].mean()
        return lasso_path(*centred, alphas=highest * np.geomspace(1, 0.01, 30))[1] != 0

    halves = (rng.permutation(len(y))[: len(y) // 2] for _ in range(paths))
    with warnings.catch_warnings(action="ignore"):
        shares = np.mean(Parallel(-1)(map(delayed(chosen), halves)), axis=0)
    return list(X.columns[shares.max(axis=1) >= 0.6])


def sequential(X: pd.DataFrame, y: pd.Series, seed: int) -> list[str]:
    """Forward selection for as long as the cross-validated score rises."""
    svm = SVC(class_weight="balanced")
    selector = SequentialFeatureSelector(svm, tol=1e-3, scoring="balanced_accuracy")
    shuffled = np.random.default_rng(seed).permutation(len(y))
    selector.fit(as_numbers(X)[shuffled], pd.factorize(y)[0][shuffled])
    return list(X.columns[selector.get_support()])


def relieff(X: pd.DataFrame, y: pd.Series, seed: int) -> pd.Series:
    """Orange's ReliefF score of each feature, best first."""
    from Orange.preprocess import score

    from orangecontrib.kiedra.bridge.tables import to_table

    table = to_table(X.assign(**{str(y.name): y}), str(y.name))
    scores = score.ReliefF(random_state=seed)(table)
    names = [variable.name for variable in table.domain.attributes]
    return pd.Series(scores, names).sort_values(ascending=False, kind="stable")
