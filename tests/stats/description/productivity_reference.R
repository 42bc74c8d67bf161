# Prints the expected values of test_productivity.py. Needs the package sandwich.
library(sandwich)
i <- 0:299
answers <- data.frame(session = (i * i) %% 23, type = c("closed", "open", "wh")[(i %/% 2 + i %/% 7) %% 3 + 1])
answers$age <- 4 + answers$session %% 5
answers$words <- (i * 7) %% 11 + answers$session %% 4 + 5 * (answers$type == "open")
answers$dont_know <- (i * 13 + answers$session) %% 10 < 1 + 2 * (answers$type == "wh")
df <- length(unique(answers$session)) - 1
print_interval <- function(model, terms, inverse_link) {
  error <- sqrt(diag(vcovCL(model, cluster = model$data$session, type = "HC0")))[terms]
  estimate <- coef(model)[terms]
  margin <- qt(0.975, df) * error
  print(cbind(inverse_link(cbind(estimate, estimate - margin, estimate + margin)), 2 * pt(-abs(estimate / error), df)), digits = 9)
}
control <- glm.control(epsilon = 1e-14)
print_interval(glm(words ~ type + age, poisson, answers, control = control), 2:3, exp)
print_interval(glm(dont_know ~ type + age, binomial, answers, control = control), 2:3, exp)
print_interval(glm(words ~ 1, poisson, subset(answers, type == "wh"), control = control), 1, exp)
print_interval(glm(dont_know ~ 1, binomial, subset(answers, type == "wh"), control = control), 1, plogis)
