# Every table and column, defined once. A column means the same in each table unless that table's `here`
# says otherwise. The columns before a bar identify a row.
# This file is also the allow-list: what it does not define is never shared. A table with a `session` column
# reaches `_output/` only with `share_session_data`, and a `local` one is in no archive.
tables:
  turns:
    row: a turn. The study's `turn_columns` follow these columns
    local: true
    columns: session phase turn | exchange role start end duration latency words text source question_type automatic_question_type
  signals:
    row: a signal of a turn
    local: true
    columns: session phase turn exchange role signal | value rated_words value_rated
    here:
      value: The signal in this turn. Norms lie in [-1, 1], speaking rate is in words a second, latency in seconds.
  codes:
    row: a session and the code that it is shared under
    local: true
    columns: session | code
  sessions:
    row: a recruited session, with the columns of the sessions sheet that define the classes
    columns: session
  samples:
    row: a session analysed in a task, in the order of analysis
    columns: task session | label group exchanges
  exclusions:
    row: a session left out of a task
    columns: task session | label stage reason
    here:
      reason: Why the session was left out.
  session_features:
    row: a session, with the used columns of the sessions sheet and every feature, under names that SPSS and R accept
    local: true
    columns: session
  session_feature_names:
    row: a column of `session_features`
    local: true
    columns: name | full_name
  participants:
    row: a class's size, or its summary of one variable. A suppressed cell is empty
    columns: task level variable category | session_count mean sd
    here:
      level: "The class. `True` is the positive class, and `all` stands for a task with no classes."
      variable: A covariate, a numeric predictor or a measure of length. Empty in the row with the class's size.
      session_count: Sessions in the class, in the category, or with a value.
  question_types:
    row: a type of adult turn in a class and phase. A cell from one to four sessions is empty
    columns: task level phase question_type | turn_count share
    here:
      level: "The class. `True` is the positive class, and `all` stands for a task with no classes."
      phase: The phase. Empty for all phases together.
      share: Share of the class's adult turns in the phase.
  productivity:
    row: the answers to one type of question, in all sessions that any task uses
    columns: >-
      level | reference_level session_count answer_count words_per_answer words_per_answer_ci_low
      words_per_answer_ci_high dont_know_rate dont_know_rate_ci_low dont_know_rate_ci_high yes_no_rate
      yes_no_rate_ci_low yes_no_rate_ci_high rate_ratio rate_ratio_ci_low rate_ratio_ci_high rate_ratio_p
      odds_ratio odds_ratio_ci_low odds_ratio_ci_high odds_ratio_p
    here:
      level: The type of question.
      reference_level: The type that the ratios compare with.
      session_count: Sessions with such an answer.
  class_productivity:
    row: the answers of one class. Its ratios are adjusted for question type and the covariates
    columns: >-
      task level | reference_level session_count answer_count words_per_answer words_per_answer_ci_low
      words_per_answer_ci_high dont_know_rate dont_know_rate_ci_low dont_know_rate_ci_high yes_no_rate
      yes_no_rate_ci_low yes_no_rate_ci_high rate_ratio rate_ratio_ci_low rate_ratio_ci_high rate_ratio_p
      odds_ratio odds_ratio_ci_low odds_ratio_ci_high odds_ratio_p
    here:
      reference_level: The class that the ratios compare with.
      session_count: Sessions with an answer.
  question_confusion:
    row: a lab's question type and an automatic one, with `question_codes`
    columns: lab_type automatic_type | turn_count
  question_agreement:
    row: the agreement of the two codings, without suggestive turns
    columns: turn_count | agreement kappa
  coupling_samples:
    row: a recruited session in a task's coupling model. A study without tasks has the task `all`
    columns: task session | level predictor group exchanges stage
    here:
      level: The session's class. `True` is the positive class. Empty if the task has no classes.
      stage: "Where the session left: `conditions`, `transcript`, `covariates` or `no_slope`. Empty if it has a slope."
  coupling_covariates:
    row: a covariate of a session in a task's coupling model
    columns: task session covariate | value level
    here:
      value: The value of a numeric covariate.
      level: The value of a categorical covariate. Archives give a code.
  couplings:
    row: a session's slope
    columns: >-
      task session phase direction adult_signal child_signal lag | slope standard_error exchange_count raw_slope
      raw_standard_error
    here:
      phase: The phase that was fitted, in a task with `phase_contrast`.
      lag: How many turns of the other speaker the slope looks back. 1 is the turn being answered.
      standard_error: The slope's standard error, from a residual variance that is pooled over sessions.
  coupling_effects:
    row: a pooled effect on the slopes of one pair of signals
    columns: >-
      task direction adult_signal child_signal lag term term_kind level reference_level | estimate standard_error df
      ci_low ci_high p p_family in_family session_count between_session_sd raw_estimate raw_ci_low raw_ci_high
    here:
      lag: How many turns of the other speaker the slope looks back. 1 is the turn being answered.
      estimate: The pooled slope, or its difference, or its change for one unit of a numeric predictor or covariate.
      p_family: >-
        The p value adjusted for the task's family of tests where `in_family`, and otherwise within the row's term and
        direction.
      session_count: Sessions with a slope. Empty in `_output/` where it could disclose an excluded session's class.
  coupling_test:
    row: the coupling model's test of a task
    columns: >-
      task | predictor_kind p verdict cause session_count group_count resample_count pair_count slope_bound useful_slope
    here:
      p: The task's one p value, over every pair and lag from adult to child, or over the pairs of `hypotheses`.
      cause: "Why the task is untested: `no_slopes`, `too_few_sessions`, `too_few_groups` or `too_few_resamples`."
  coupling_robustness:
    row: a tested effect at lag 1, with or without the covariates
    columns: >-
      task variant direction adult_signal child_signal lag term term_kind level reference_level | estimate
      standard_error df ci_low ci_high p p_family in_family session_count between_session_sd raw_estimate raw_ci_low
      raw_ci_high task_p
    here:
      variant: "`as_planned`, `without_turn_covariates` or `without_covariates`."
      lag: How many turns of the other speaker the slope looks back. 1 is the turn being answered.
      estimate: The task's effect on the pair's slope.
      p_family: The p value adjusted for the task's family of tests.
      task_p: The task's one p value under this variant.
  hypotheses:
    row: a hypothesis of a task, for each two classes
    columns: >-
      task adult_signal child_signal level reference_level | expected estimate ci_low ci_high p p_family outcome
      supported
    here:
      estimate: The task's effect on the pair's slope at lag 1.
      p_family: The p value adjusted for the task's hypotheses.
  session_summaries:
    row: the length and empty turns of a session of either class, whether or not the classifiers analysed it
    columns: >-
      task session | label group analyzed exchanges adult_words child_words adult_empty_share child_empty_share
      untestable_share
  confounds:
    row: a check of whether something other than coupling differs between the classes
    columns: task test kind variable | p flagged explains
    here:
      test: The test whose result the variable could explain.
      kind: "`length`, `empty_turns`, `exclusion`, `covariate` or `omitted_covariate`."
      variable: A column of `session_summaries`, `excluded`, or a covariate's name.
      flagged: Whether the variable differs between the classes.
      explains: Whether that difference could explain the test's result.
  external_validation:
    row: a score of a classifier that was fitted on this study, in the second cohort
    columns: >-
      task features model metric | estimate ci_low ci_high p_perm first_estimate first_ci_low first_ci_high
      is_headline n_positive n_negative p_max setting n_features
    here:
      estimate: The score in the second cohort.
      p_perm: One-sided p from permuting the second cohort's labels, not adjusted for the other scores.
      first_estimate: The nested score in this study.
      is_headline: Whether these are the features and the model of this study's `classifier_test`.
      n_positive: The second cohort's sessions of the positive class.
      n_negative: The second cohort's sessions of the negative class.
  external_couplings:
    row: an effect that was significant in this study, as a hypothesis about the second cohort
    columns: >-
      task adult_signal child_signal lag term_kind level reference_level | expected first_estimate first_ci_low
      first_ci_high estimate ci_low ci_high p p_family outcome
    here:
      lag: How many turns of the other speaker the slope looks back. 1 is the turn being answered.
      expected: The sign of `first_estimate`, `positive` or `negative`.
      first_estimate: The effect in this study.
      estimate: The effect in the second cohort.
      p: The second cohort's p value, one-sided in the expected direction.
      p_family: That p value with Holm's correction for the task's hypotheses.
  external_cohorts:
    row: a task that was applied to the second cohort
    columns: task | first_session_count session_count has_omitted_covariates is_imbalanced
    here:
      first_session_count: This study's sessions with a slope at lag 1 from adult to child.
      session_count: The second cohort's sessions with such a slope.
      has_omitted_covariates: Whether a likely covariate that is left out differs by class in the second cohort.
      is_imbalanced: Whether the second cohort's classes differ in any kind of variable that `confounds` checks.
  coverage:
    row: a norm for a role, over all transcripts
    columns: role signal | tokens rated predicted missed
    here:
      predicted: Words whose rating was predicted from a word embedding.
  alignment:
    row: the word timing of a role in a class
    columns: task label role | sessions corrected turns placed share fit
    here:
      share: Share of the turns that were placed.
  gaps:
    row: a series of one session
    columns: task session role signal | turns missing filled empty
  granger:
    row: a Granger test in one session
    columns: task session adult_signal child_signal lag | f df1 df2 p partial_r2 reason
    here:
      f: F for adding the adult's signal to a regression of the child's signal on its own past.
  features:
    row: a feature of one session, other than a Granger F
    columns: task features session feature | value
  anova:
    row: a feature compared between the classes
    columns: >-
      task features feature | role signal adult_signal child_signal lag n_positive n_negative mean_positive
      mean_negative f df1 df2 p q eta2 eta2_ci_low eta2_ci_high omega2 omega2_ci_low omega2_ci_high hedges_g
      hedges_g_ci_low hedges_g_ci_high p_perm p_family reason
    here:
      f: F of the one-way ANOVA by class. With `log_f`, a Granger feature is log(1 + F).
      p: The ANOVA's p value, not adjusted, not even for being the best of its lags.
      p_perm: The feature's own p from shuffling the labels, which respects groups and skew. Not adjusted.
      lag: The lag of the Granger test. A `single-lag` row holds the pair's lag with the smallest p.
  baselines:
    row: a score that guessing reaches
    columns: task baseline metric | value
    here:
      value: The threshold on that metric.
  scores:
    row: a cross-validated score
    columns: >-
      task features model protocol metric | estimate ci_low ci_high null_mean null_low null_high p_perm
      permutations repeats p_max setting
  search:
    row: a point of the `published` protocol's grid
    columns: task features model p_max setting | n_features f1
    here:
      f1: Mean F1 over the five folds.
  folds:
    row: a test fold
    columns: task features model protocol repeat fold | p_max setting n_features METRICS
  predictions:
    row: a prediction for a session in its test fold
    columns: task features model protocol repeat fold session | label score predicted
  permutations:
    row: the whole procedure run on shuffled labels
    columns: task features model protocol permutation | METRICS
  classifier_test:
    row: the classifier's test of a two-class task
    columns: >-
      task | features models model auc ci_low ci_high null_mean null_95 p permutations alpha n_positive n_negative
      verdict cause reason p_adjusted
    here:
      cause: "Why the task is untested: `no_granger_test`, `no_permutations` or `too_few_permutations`."
      reason: With no Granger test, the most frequent reason for that.
      model: The model with the highest nested AUC.
      auc: The highest nested AUC among `models`.
      p: One-sided permutation p, against the highest AUC among `models` under each shuffle.
  primary:
    row: a task's primary test
    columns: task | test p verdict
  primary_null:
    row: a shuffle of the classifier's test
    columns: task permutation | auc
    here:
      auc: The highest nested AUC among the models under this shuffle.
  comparisons:
    row: a paired difference between two feature sets under the `nested` protocol
    columns: task model features against metric | difference ci_low ci_high
  coefficients:
    row: a weight of the linear SVM
    columns: task protocol adult_signal child_signal | weight ci_low ci_high share
    here:
      share: Share of the folds that chose this pair.
  selection:
    row: how often a model used a feature
    columns: task features model feature | share
    here:
      share: Share of the nested outer folds that used the feature.
  coordination:
    row: real pairs of speakers against pairs from different sessions
    columns: task direction adult_signal child_signal | real pseudo difference ci_low ci_high p q sessions
    here:
      adult_signal: The adult's signal, or `all` on the row that sums up.
      child_signal: The child's signal, or `all` on the row that sums up.
      difference: "`real` less `pseudo`."
  diagnostics:
    row: a check of the Granger tests' assumptions
    columns: task check role signal | tested flagged share
    here:
      share: Share of those tested that were flagged.
  robustness:
    row: the result under another defensible choice
    columns: task choice value model metric | estimate ci_low ci_high sessions
    here:
      value: What the choice was set to.

metrics:
  f1: F1, the harmonic mean of precision and positive accuracy.
  accuracy: Share of sessions classified correctly.
  precision: Share of the sessions predicted positive that are positive, or 0 if there are none.
  false_omission_rate: Share of the sessions predicted negative that are positive. Lower is better. Empty if there are none.
  positive_accuracy: Share of the positive sessions classified correctly (sensitivity).
  negative_accuracy: Share of the negative sessions classified correctly (specificity).
  balanced_accuracy: Mean of positive and negative accuracy.
  auc: Area under the ROC curve. Guessing gives .5.

columns:
  adult_empty_share: Share of the adult's turns that have no rated word.
  adult_signal: The adult's signal.
  adult_words: Words that the adult spoke in the task's phases.
  against: The feature set that `features` is compared with.
  agreement: Share of turns on which the two codings agree.
  alpha: The significance level, fixed in advance.
  analyzed: Whether the session was long enough for the classifiers.
  answer_count: Child turns that follow an adult turn.
  automatic_question_type: The type that `classify_questions` gives. Present only with `question_codes`.
  automatic_type: The type that `classify_questions` gives.
  baseline: >-
    `sigma`: guessing at the class shares, mean plus 2 SD. `h0`, `h1`, `h2`: a simulated human judge, mean plus
    0, 1 and 2 SD. For an error rate the SDs are subtracted.
  between_session_sd: Standard deviation of the true slopes between sessions, by DerSimonian and Laird's method.
  category: A value of a categorical covariate. Values that may be names are numbered by frequency.
  check: "`non_stationary`, `autocorrelated_residuals` or `non_normal_residuals`."
  child_empty_share: Share of the child's turns that have no rated word.
  child_signal: The child's signal.
  child_words: Words that the child spoke in the task's phases.
  choice: The choice that was varied, or `as_planned`.
  ci_high: Upper end of the 95% interval.
  ci_low: Lower end of the 95% interval.
  code: What the session is called in the archives, and in anything else that is shared.
  corrected: Sessions whose word times the analyst corrected.
  covariate: A column of the sessions sheet that `covariates` names.
  df: Degrees of freedom, by Satterthwaite's method.
  df1: Numerator degrees of freedom.
  df2: Denominator degrees of freedom.
  difference: The score with `features` less the score with `against`.
  direction: "`adult_to_child` or `child_to_adult`: whose signal is the predictor."
  dont_know_rate: Share of answers that only say that the child does not know or remember.
  dont_know_rate_ci_high: Upper end of the 95% interval of `dont_know_rate`.
  dont_know_rate_ci_low: Lower end of the 95% interval of `dont_know_rate`, clustered by session or group.
  duration: The turn's length in seconds. Empty unless both of its ends were timed.
  empty: Turns with no rated word.
  end: When the turn ends, in seconds.
  estimate: The score on that metric.
  eta2: Eta squared, the share of the feature's variance that lies between the classes.
  eta2_ci_high: Upper end of the 95% interval of `eta2`.
  eta2_ci_low: Lower end of the 95% interval of `eta2`.
  exchange: Number of the exchange, an adult turn and the child turn that answers it. Empty outside one.
  exchange_count: Exchanges in which both signals have a value.
  exchanges: Whole exchanges in the task's phases.
  expected: The sign that the hypothesis expects, `positive` or `negative`. Empty if it names none.
  feature: >-
    `adult_signal>child_signal@lag` for a Granger F, `adult_signal>child_signal` for a slope, `role:signal` for a
    session mean, or `exchanges`, `adult_words` or `child_words`.
  features: >-
    The feature set: `static` (session means), `static-nonempty` (the same without empty turns), `single-lag`
    (one Granger F a signal pair), `multi-lag` (every lag), `signed` (the slopes at lag 1) or `length`.
  filled: Missing values that took the speaker's median in that session.
  first_ci_high: Upper end of the 95% interval of `first_estimate`.
  first_ci_low: Lower end of the 95% interval of `first_estimate`.
  fit: >-
    How well the placed words match the sound: the mean log-likelihood ratio for 10 ms, against unconstrained
    speech sounds. Higher is better. Empty unless turnlens aligned the recording.
  flagged: Series or regressions that failed the check.
  fold: Number of the test fold.
  full_name: The same name, unabridged and with its original spelling.
  group: Code of the group whose sessions stay in one fold. It is the session's own code if there are no groups.
  group_count: Groups with a slope at lag 1 from adult to child.
  hedges_g: Hedges' g, the positive class's mean less the negative class's, in pooled SDs.
  hedges_g_ci_high: Upper end of the 95% interval of `hedges_g`.
  hedges_g_ci_low: Lower end of the 95% interval of `hedges_g`.
  in_family: Whether the task's p value tests this row.
  kappa: Cohen's kappa.
  lab_type: The type that `question_codes` gives.
  label: 1 for the task's positive class, 0 for its negative class, empty for neither.
  lag: How many exchanges the Granger test looks back.
  latency: Seconds from the previous turn's end to this turn's start. Below 0 in overlap.
  level: "The class or phase. `True` is the positive class. A covariate's categories are numbered by frequency."
  mean: The mean over sessions.
  mean_negative: The feature's mean in the negative class.
  mean_positive: The feature's mean in the positive class.
  metric: The measure of performance, named as the columns of `folds`.
  missed: Words left without a rating.
  missing: Turns without a value.
  model: "`gnb` (Gaussian naive Bayes), `lsvm` (linear SVM), `dt` (decision tree) or `rf` (random forest)."
  models: The models that the test chooses among.
  n_features: Features that passed the screening.
  n_negative: Sessions of the negative class.
  n_positive: Sessions of the positive class.
  name: The column, as SPSS and R accept it.
  null_95: 95th percentile of the score on shuffled labels.
  null_high: 97.5th percentile of the score on shuffled labels.
  null_low: 2.5th percentile of the score on shuffled labels.
  null_mean: Mean score on shuffled labels. Empty for a model that was not permuted.
  odds_ratio: Odds of a don't-know answer as a multiple of those of `reference_level`, by logistic regression.
  odds_ratio_ci_high: Upper end of the 95% interval of `odds_ratio`.
  odds_ratio_ci_low: Lower end of the 95% interval of `odds_ratio`, clustered by session or group.
  odds_ratio_p: The p value of `odds_ratio`, not adjusted.
  omega2: Omega squared, eta squared corrected for its upward bias.
  omega2_ci_high: Upper end of the 95% interval of `omega2`.
  omega2_ci_low: Lower end of the 95% interval of `omega2`.
  outcome: "`supported`, `contradicted`, `unsupported` or `untested`."
  p: The test's p value, not adjusted.
  p_adjusted: The p value when labels are permuted only among sessions alike in the flagged `confounds`. Empty if not needed.
  p_family: Permutation p, adjusted for every feature of the set, and for Granger features over all lags.
  p_max: The screening threshold. A feature is used if its ANOVA p is below it, or else the best one.
  p_perm: One-sided permutation p of the whole procedure, not adjusted for the other scores.
  pair_count: Pairs of signals that were tested at lag 1.
  partial_r2: Share of what the child's own past leaves unexplained that the adult's signal explains.
  permutation: Number of the shuffle.
  permutations: Number of shuffles.
  phase: The part of the interview. Empty if none is marked.
  placed: Turns that were given times.
  predicted: The predicted label.
  predictor: The session's value of a numeric predictor.
  predictor_kind: "`binary`, `categorical`, `numeric`, `phase_contrast` or `none`."
  protocol: >-
    `published`: features and settings are chosen on the sessions that are scored. `nested`: they are chosen
    inside the training folds.
  pseudo: Mean partial R² at lag 1 when each speaker is paired with a partner from another session.
  q: The p value adjusted for the false discovery rate. In `anova`, Granger features are adjusted over all lags.
  question_type: "`invitation`, `wh`, `option_posing`, `non_question`, or `suggestive` from a lab's own codes."
  rate_ratio: Words an answer as a multiple of those of `reference_level`, by Poisson regression.
  rate_ratio_ci_high: Upper end of the 95% interval of `rate_ratio`.
  rate_ratio_ci_low: Lower end of the 95% interval of `rate_ratio`, clustered by session or group.
  rate_ratio_p: The p value of `rate_ratio`, not adjusted.
  rated: Words with a human rating.
  rated_words: Words behind a norm's value. With none, the value 0 stands for an empty turn.
  real: Mean partial R² at lag 1 in the real sessions.
  reason: Why the test could not be made. Empty if it was made.
  reference_level: The class, phase or category that is subtracted from `level`.
  repeat: Number of the cross-validation. Each has its own folds.
  repeats: Number of cross-validations averaged.
  resample_count: Number of bootstrap draws.
  role: "`adult` or `child`, whatever the study calls them."
  score: The model's score. Higher means more like the positive class.
  sd: The standard deviation over sessions.
  session: The session. Archives give its code; tables under `results/` give its id.
  session_count: Sessions with a slope at lag 1 from adult to child.
  sessions: Number of sessions.
  setting: The model's tuned setting. Empty if it has none.
  signal: A word norm, `speaking_rate` or `latency`.
  slope: Change in the responding signal for one standard deviation of the other speaker's, in standard deviations.
  slope_bound: The largest effect, of either sign, inside an interval at lag 1. For a numeric predictor, over 2 SD of it.
  source: The file and line where the turn begins.
  stage: >-
    Where the session left: `conditions` (in neither class), `transcript` (no whole exchange in the task's phases)
    or `length` (too few exchanges).
  standard_error: The estimate's cluster-robust (CR2) standard error.
  start: When the turn starts, in seconds.
  supported: Whether `outcome` is `supported`.
  task: The comparison of two classes, as named in the study file.
  term: "`mean`, a class's or phase's name, `difference`, or the name of a numeric predictor or a covariate."
  term_kind: "`mean`, `level`, `difference`, `predictor` or `covariate`."
  test: "`coupling` or `classifier`."
  tested: Series or regressions that could be checked.
  text: The words spoken.
  tokens: Words spoken, less backchannels and fillers.
  turn: Number of the turn in its session.
  turn_count: Adult turns.
  turns: Number of turns.
  raw_slope: The slope from the same regression in the signals' own units.
  raw_standard_error: The standard error of `raw_slope`.
  raw_estimate: The estimate in units of the responding signal for one unit of the predicting signal.
  raw_ci_low: The lower end of the 95% interval of `raw_estimate`.
  raw_ci_high: The upper end of that interval.
  untestable_share: Share of the session's Granger tests that could not be made.
  useful_slope: The effect that every interval must rule out for a verdict of `null`.
  value: The feature's value in this session.
  value_rated: The signal from human ratings alone, without predicted ones.
  verdict: "`clear`, `confounded`, `null`, `uncertain` or `untested`."
  weight: >-
    The weight on the standardised feature, averaged over folds, with 0 for a fold that did not choose it.
    Above 0 points to the positive class.
  words: Number of words spoken.
  words_per_answer: Mean words in an answer.
  words_per_answer_ci_high: Upper end of the 95% interval of `words_per_answer`.
  words_per_answer_ci_low: Lower end of the 95% interval of `words_per_answer`, clustered by session or group.
  yes_no_rate: Share of answers that are a bare yes or no.
  yes_no_rate_ci_high: Upper end of the 95% interval of `yes_no_rate`.
  yes_no_rate_ci_low: Lower end of the 95% interval of `yes_no_rate`, clustered by session or group.
