"""Classification of headings and labels by the words in them."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from regxl.cells.periods import is_period


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OBSERVED = _parse_words(
    "actual actuals observed obs observation observations truth realised realized rlz measured ytrue ytest yobs "
    "groundtruth istwert beobachtet réel observé observado"
)
_OBSERVED_PHRASES = ("y true", "true y", "y test", "test y", "ist", "act", "true", "true value", "true values")
_POSSIBLY_OBSERVED = _parse_words("true real target outcome response result")
"""These words may also describe a plan, an inflation-adjusted price or an input. `y` alone may be a coordinate."""
_QUANTITY = _parse_words(
    "sales sold demand orders shipments units quantity qty volume revenue claims claim loss losses incurred paid cost "
    "premium severity frequency amount load deaths umsatz absatz ventes ventas demanda"
)
_INSURANCE = _parse_words("claims claim loss losses incurred premium frequency deaths earned")
_FITTED = _parse_words(
    "pred preds predict predicted prediction predictions fitted yhat ypred hat ŷ oof vorhersage predicho prediccion "
    "predicción prédit prédiction predito prediksi"
)
_FORECAST = _parse_words(
    "forecast forecasts forecasted fcst fcast fc fit estimate estimated expected projected projection model prognose "
    "nowcast modell prévision prévu modèle modelo pronóstico pronostico previsión previsão previsto"
)
_METHOD = _parse_words(
    "benchmark flat zero naive naïve snaive ses ets arima sarima sarimax theta croston holt holts winters smoothing "
    "prophet ols lm lasso ridge glm gam gbm xgb xgboost lgbm lightgbm catboost boosting rf knn svr svm mlp dnn lstm "
    "deepar nhits tft regression regressor ensemble blend consensus planner tariff champion challenger"
)
_METHOD_PATTERN = re.compile(
    r"^(baseline|trend)$|random forest|decision tree|moving av|rolling (av|mean)|\b([cdesw]|ew)?ma\b|\bes \d"
)
_COMPONENT = _parse_words("deseasonalised deseasonalized detrended level seasonality component confidence")
_INPUT = _parse_words("age price income size height temperature stock inventory count rank promo promotion")
_ERROR = _parse_words(
    "error errors err residual residuals resid diff difference deviation variance var miss minus vs ae ape mae mad mse "
    "rmse mape smape wape bias accuracy abserror abserr sqerror"
)
_CORRECTED = _parse_words("corrected adjusted")
_CUMULATIVE = _parse_words("cumulative cum cumul running")
_BOUND = _parse_words("lower upper lo hi lwr upr lcl ucl")
_KEY = _parse_words("id key code no nr number row index sku series policy customer store item unnamed fold")
_TIME = _parse_words(
    "date datetime timestamp time day week month quarter qtr year period hour dt ds t datum jahr monat"
)
_PRIOR = _parse_words("last prior previous prev")
_HORIZON = _parse_words("h horizon lead leadtime lag step")
_HORIZON_HEADING_PATTERN = re.compile(r"h|(forecast |fcst )?(horizon|lag|lead( ?time)?)|[a-z]+ ahead")
_ORIGIN = _parse_words("cutoff origin made")
_REPETITION = _parse_words(
    "fold folds resample repeat rep replicate split slice window bootstrap seed iteration draw sample cv cutoff origin "
    "snapshot vintage ahead cycle"
)
_SEGMENT = _parse_words(
    "region country state city area zone location site branch market channel group segment category product family "
    "brand plant warehouse department station line"
)
_MODEL_COLUMN = _parse_words(
    "model models method algorithm algo version config wflow workflow forecaster estimator learner approach technique "
    "team modell methode modèle modelo"
)
_FILLER = _parse_words("name id label desc description type code no forecast fcst ml")
_LEVEL = _parse_words("quantile quantiles percentile tau")
_VALUE = _parse_words("value values val y wert valeur valor")
_RATE = _parse_words("rate rates frequency freq per pure burning")
_AMOUNT = _parse_words("amount count counts nb cost incurred paid")
_REPETITION_LABEL_PATTERN = re.compile(
    r"(fold|repeat|resample|bootstrap|slice|split|lag|lead|horizon|step|h)\W*\d+.*|[mtw] ?[-+] ?\d+"
    r"|train(ing)?|test(ing)?|valid(ation)?|holdout|(in|out.of).sample"
    r"|\d+\W*(d|days?|w|wks?|weeks?|m|months?|q|quarters?|h|hours?|steps?|years?)\b.*",
    re.IGNORECASE,
)
_MAX_EXPOSURE_WORDS = 3
_CURRENT_MODEL = ("current", "final", "consensus")
"""In order of precedence: a final forecast follows the consensus."""
_GENERIC_MODEL = _FITTED | _FORECAST | _QUANTITY | _parse_words("plan tariff rate rates pure price")
_NAIVE = _parse_words("naive naïve snaive")
_DESCRIPTION = _parse_words("description descr desc name title bezeichnung beschreibung désignation descripción")
_CLAIM_COUNT_PATTERN = re.compile(r"(n|nb|no|num|number)(of)?claims?|claims?(n|nb|count|counts)")


class ObservedEvidence(IntEnum):
    """The strength of a heading's evidence that its column holds the observed values."""

    NONE = 0
    QUANTITY = 1
    WEAK = 2
    STRONG = 3


@lru_cache(4096)
def split_words(heading: str) -> tuple[str, ...]:
    """Return ("y", "true") for `yTrue`, `y_true` and ` Y TRUE `."""
    spaced_heading = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b|[A-Z]{3})", " ", unicodedata.normalize("NFKC", heading))
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced_heading.casefold()))


def _contains_word(heading: str, vocabulary: frozenset[str]) -> bool:
    return heading.casefold() in vocabulary or not vocabulary.isdisjoint(split_words(heading))


def _ends_with_word(heading: str, vocabulary: frozenset[str]) -> bool:
    words = [word for word in split_words(heading) if not word.isdigit()]
    return not vocabulary.isdisjoint(words[-1:])


def _join_words(heading: str) -> str:
    return " ".join(split_words(heading))


@lru_cache(4096)
def rate_observed_heading(heading: str) -> ObservedEvidence:
    if is_error(heading) or is_prediction(heading) or is_cumulative(heading):
        return ObservedEvidence.NONE
    if _contains_word(heading, _OBSERVED) or _join_words(heading) in _OBSERVED_PHRASES:
        return ObservedEvidence.STRONG
    if is_method(heading) or is_component(heading) or _contains_word(heading, _PRIOR):
        return ObservedEvidence.NONE
    if _contains_word(heading, _POSSIBLY_OBSERVED) or split_words(heading) == ("y",):
        return ObservedEvidence.WEAK
    return ObservedEvidence.QUANTITY if _contains_word(heading, _QUANTITY) else ObservedEvidence.NONE


def is_observed(heading: str) -> bool:
    """Return whether `heading` names observed values: `Actual sales`, `y` or `Target`, but not `Actual - forecast`."""
    return rate_observed_heading(heading) >= ObservedEvidence.WEAK


def is_observed_label(label: str) -> bool:
    """Return whether `label` marks rows of observed values.

    The test is stricter than `is_observed`, since `Y`, `TRUE`, `ACT` and `On target` are ordinary labels."""
    is_ordinary_label = label.casefold() in ("true", "act", "observations")
    return rate_observed_heading(label) is ObservedEvidence.STRONG and not is_ordinary_label


def is_observed_title(title: str) -> bool:
    """Return whether the `title` of a file, sheet or block names observed values."""
    return is_observed(title) or _contains_word(title, _parse_words("solution answers"))


def is_fitted(heading: str) -> bool:
    """Return whether `heading` names a fitted model's output, like `Predicted` or `pred_rf`. `.hat` is R's leverage."""
    return (_contains_word(heading, _FITTED) and split_words(heading) != ("hat",)) or split_words(heading) == ("fit",)


@lru_cache(4096)
def is_prediction(heading: str) -> bool:
    """Return whether `heading` is like `pred_rf`, `Stat Fcst` or `Model 2`, but not a product like `ForecastPro`."""
    separate_words = re.findall(r"[^\W\d_]+", heading.casefold())
    return is_fitted(heading) or _ends_with_word(heading, _FORECAST) or not _FORECAST.isdisjoint(separate_words)


def is_method(heading: str) -> bool:
    return _contains_word(heading, _METHOD) or bool(_METHOD_PATTERN.search(_join_words(heading)))


def find_current_model(names: Sequence[str]) -> str:
    """Return the only one of `names` like `Current tariff`, `Final` or `Consensus forecast`, or "".

    A name with another word, such as `final_xgb`, does not count."""
    candidates = [name for name in names if _GENERIC_MODEL.union(_CURRENT_MODEL).issuperset(split_words(name))]
    for word in _CURRENT_MODEL:
        matches = [name for name in candidates if word in split_words(name)]
        if matches:
            return matches[0] if len(matches) == 1 else ""
    return ""


def find_naive_model(names: Sequence[str]) -> str:
    """Return the shortest of `names` that names a naive forecast, so `Naive` before `Seasonal naive`, or ""."""
    return min((name for name in names if _contains_word(name, _NAIVE)), key=len, default="")


def is_weak_model_name(heading: str) -> bool:
    """Return whether `heading` names an intermediate column or an input as often as a model."""
    return _join_words(heading) in ("trend", "expected", "estimate")


def is_input(heading: str) -> bool:
    """Return whether `heading` names an input: `Unit price` or `x1`, but not `point_price_only`."""
    return _ends_with_word(heading, _INPUT) or bool(re.fullmatch(r"n|x ?\d*", _join_words(heading)))


def is_component(heading: str) -> bool:
    """Return whether `heading` names a component of a forecast, like `Holt level` or `Deseasonalised sales`."""
    return _contains_word(heading, _COMPONENT)


def is_model_name(heading: str) -> bool:
    return is_prediction(heading) or is_method(heading)


def is_error(heading: str) -> bool:
    """Return whether `heading` names errors, like `Abs error` or `Actual - Forecast`.

    `Revenue - Actual` and `Bias corrected forecast` do not."""
    operands = re.split(r"\s[-−/]\s", heading)
    is_difference = len(operands) > 1 and _contains_word(heading, _OBSERVED) and any(map(is_model_name, operands))
    return is_difference or (_contains_word(heading, _ERROR) and not _contains_word(heading, _CORRECTED))


def is_cumulative(heading: str) -> bool:
    return _contains_word(heading, _CUMULATIVE)


def is_bound(heading: str) -> bool:
    return _contains_word(heading, _BOUND)


def get_heading_stem(heading: str) -> frozenset[str]:
    """Return the words of `heading` that name the outcome: {"home"} for `home_actual` and `Predicted home (rf)`."""
    return frozenset(split_words(heading)) - _OBSERVED - _FITTED - _FORECAST - _METHOD - {"true"}


def is_key(heading: str) -> bool:
    return (
        _ends_with_word(heading, _KEY) or split_words(heading)[:1] == ("id",) or heading in ("#", "__index_level_0__")
    )


def is_identifier(heading: str) -> bool:
    """Return whether `heading` names a key and does not end in "index", since `Credit index` is a measure."""
    return is_key(heading) and split_words(heading)[-1:] != ("index",)


def is_time(heading: str) -> bool:
    """Return whether `heading` names periods: `Month` or `Forecast date`, but not `Last year`, which holds values."""
    return not _TIME.isdisjoint(split_words(heading)[-1:]) and not _contains_word(heading, _PRIOR)


def is_horizon(heading: str) -> bool:
    return _contains_word(heading, _HORIZON)


def is_horizon_heading(heading: str) -> bool:
    """Return whether `heading` is like `Forecast lag` or `Weeks ahead`. `Forecast lag 1` holds forecasts instead."""
    return bool(_HORIZON_HEADING_PATTERN.fullmatch(_join_words(heading)))


def is_origin(heading: str) -> bool:
    """Return whether the `heading` of a date column names the forecast origin rather than the target date."""
    return is_prediction(heading) or _contains_word(heading, _ORIGIN)


def is_cutoff(heading: str) -> bool:
    """Return whether `heading` names the last period of a forecast's training data."""
    return _contains_word(heading, _ORIGIN - {"made"})


def is_segment(heading: str) -> bool:
    return not is_model_column(heading) and (is_key(heading) or _contains_word(heading, _SEGMENT))


def is_model_column(heading: str) -> bool:
    """Return whether `heading` names a column of model names.

    `model_name`, `.model` and `Version` do. `Model 2` and `Car model` do not."""
    words = set(split_words(heading)) - _FILLER
    return bool(words) and words <= _MODEL_COLUMN


def are_model_names(labels: Sequence[str]) -> bool:
    return any(map(is_model_name, labels))


def is_repetition_key(heading: str, labels: Sequence[str] = ()) -> bool:
    """Return whether `heading` or `labels` name folds, horizons or origins, across which one model's cases repeat."""
    if labels and all(_REPETITION_LABEL_PATTERN.fullmatch(label) or is_period(label) for label in labels):
        return not is_model_column(heading)
    if are_model_names(labels):
        return False
    return is_horizon(heading) or is_time(heading) or _contains_word(heading, _REPETITION)


def is_level_column(heading: str) -> bool:
    """Return whether `heading` names quantile levels. The forecast hubs use `output_type_id`."""
    return _contains_word(heading, _LEVEL) or _join_words(heading) == "output type id"


def is_generic_value(heading: str) -> bool:
    """Return whether `heading` is empty or like `value`, and so names neither a model nor the observed values."""
    return set(split_words(heading)) <= _VALUE


def is_insurance_term(heading: str) -> bool:
    return _contains_word(heading, _INSURANCE)


def is_claim_count(heading: str) -> bool:
    """Return whether `heading` is like `numclaims`, `ClaimNb` or `Number of claims`."""
    return bool(_CLAIM_COUNT_PATTERN.fullmatch("".join(split_words(heading))))


def is_description(heading: str) -> bool:
    return _contains_word(heading, _DESCRIPTION)


def is_rate(heading: str) -> bool:
    return _contains_word(heading, _RATE)


def is_amount(heading: str) -> bool:
    return _contains_word(heading, _AMOUNT) and not is_rate(heading)


def is_exposure(heading: str) -> bool:
    has_exposure_word = _contains_word(heading, _parse_words("exposure exposures expo")) and not is_observed(heading)
    return has_exposure_word and len(split_words(heading)) <= _MAX_EXPOSURE_WORDS and not is_prediction(heading)


def is_case_weight(heading: str) -> bool:
    """Return whether `heading` unambiguously names case weights, like `Weights` or `sample_weight`."""
    pattern = r"(\w+ )?(weights|gewichte)|(sampl\w+|case|row|obs\w*|survey) weight"
    return bool(re.fullmatch(pattern, _join_words(heading))) and not is_prediction(heading)


def is_ambiguous_weight(heading: str) -> bool:
    """Return whether `heading` is like `Weight`, which may name case weights or an input such as a car's mass."""
    return _join_words(heading) in ("weight", "gewicht", "poids", "peso", "w", "wt", "wts", "wgt")


def is_mase_scale(heading: str) -> bool:
    return _join_words(heading) in ("mase scale", "scale mase", "mase denominator")


def is_case_attribute(heading: str) -> bool:
    """Return whether `heading` names unscored numeric attributes of a case: weights, exposure or MASE scale."""
    return is_exposure(heading) or is_case_weight(heading) or is_mase_scale(heading)
