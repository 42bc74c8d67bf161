# Writes slopes.csv (simulated) and metafor.csv, which test_coupling_pooling.py reads.
# Run it in this directory: Rscript make_reference.R. Needs metafor and estimatr.
library(metafor)
set.seed(13)
n <- 48
slopes <- data.frame(
  session = sprintf("s%02d", 1:n),
  label = seq_len(n) %% 3 == 0,
  diagnosis = sample(rep(c("a", "b", "c"), c(22, 16, 10))),
  age = round(rnorm(n, 8, 2), 1),
  interviewer = sample(rep(c("first", "second", "third"), c(24, 15, 9))),
  family = sample(rep(1:16, rep(c(1, 2, 3, 6), 4))),
  standard_error = round(runif(n, 0.08, 0.4), 3)
)
slopes$slope <- with(slopes, round(0.2 * label + 0.03 * age + rnorm(n, 0, sqrt(0.04 + standard_error^2)), 3))
write.csv(slopes, "slopes.csv", row.names = FALSE, quote = FALSE)

fit_model <- function(model, formula, terms, cluster = slopes$session) {
  fit <- rma(slope, sei = standard_error, mods = formula, data = slopes, method = "DL")
  # CR2 on the regression whose rows are multiplied by the square roots of metafor's weights.
  root_weights <- 1 / sqrt(fit$vi + fit$tau2)
  response <- root_weights * slopes$slope
  design <- root_weights * fit$X
  robust <- estimatr::lm_robust(response ~ 0 + design, clusters = cluster, se_type = "CR2")
  rows <- unlist(terms)
  data.frame(
    model, term = names(terms), estimate = coef(fit)[rows], between_session_sd = sqrt(fit$tau2),
    standard_error = robust$std.error[rows], df = robust$df[rows],
    ci_low = robust$conf.low[rows], ci_high = robust$conf.high[rows], p = robust$p.value[rows]
  )
}
adjusted <- ~ label + age + interviewer
adjusted_terms <- list(difference = 2, age = 3, interviewer = 4, interviewer = 5)
reference <- rbind(
  fit_model("mean", ~1, list(mean = 1)),
  fit_model("binary", ~label, list(False = 1, difference = 2)),
  fit_model("covariates", adjusted, adjusted_terms),
  fit_model("groups", adjusted, adjusted_terms, slopes$family),
  fit_model("classes", ~ 0 + diagnosis + scale(age), list(a = 1, b = 2, c = 3)),
  fit_model("numeric", ~age, list(age = 2))
)
write.csv(reference, "metafor.csv", row.names = FALSE, quote = FALSE)
cat(R.version.string, "metafor", format(packageVersion("metafor")), "estimatr", format(packageVersion("estimatr")), "\n")
