# Reporting standards, in our words. `report` says where the generated documents meet an item, and `authors`
# what only the authors can supply. `if` names a table without which the `report` part is not there.
JARS-Quant:
  - item: Title
    asks: A title that names the variables and the population
    authors: Set the title in the study file
  - item: Author note
    asks: Registration, funding, conflicts of interest, earlier use of the data, and a contact
    authors: All of it
  - item: Abstract
    asks: Aim, participants, method, findings with intervals, and conclusions
    report: Abstract
    authors: Who the participants were, and what follows from the findings
  - item: Problem
    asks: Why the question matters
    authors: In the introduction
  - item: Earlier work
    asks: How the study relates to what is known
    authors: In the introduction
  - item: Hypotheses
    asks: Primary, secondary and exploratory aims, and how the design serves them
    report: Method fixes one primary test a task
    if: primary
    authors: The hypotheses, their grounds, and whether they came before the data
  - item: Inclusion and exclusion
    asks: Who could take part, and who was left out
    report: Data and Audit give the exclusions made in analysis
    authors: Who was eligible to be recruited
  - item: Participants
    asks: Demographic and other relevant characteristics
    report: Data gives the counts by condition, and describes the covariates
    authors: Any characteristic that is not among the covariates
  - item: Sampling
    asks: How and where people were recruited, consent, payment and ethical approval
    authors: All of it
  - item: Sample size
    asks: The size intended and reached, and the reason for it
    report: Data gives the size reached
    authors: The size intended and any stopping rule; turnlens power estimates power
  - item: Measures
    asks: Every measure, including those not reported
    report: Method defines the signals and features
    authors: Anything else that was measured
  - item: Data collection
    asks: How the data were gathered
    authors: The protocol, recording and transcription
  - item: Quality of measurement
    asks: What was done to make the measures dependable
    report: Appendix gives the coverage of the norms, and Audit the missing data
    authors: Training of those who interviewed and transcribed, and their agreement
  - item: Instruments
    asks: The instruments used, and their sources
    report: Method names the norms and software, and Audit the versions
    authors: Recording equipment, and the source of any norms or word times of their own
  - item: Masking
    asks: Who knew each participant's condition
    authors: Whether those who interviewed and transcribed knew it
  - item: Psychometrics
    asks: Reliability and validity of the scores in this sample
    authors: Evidence that the norms suit these speakers
  - item: Design
    asks: Whether conditions were assigned or observed
    report: Data defines the classes
    authors: How sessions came to be in each condition
  - item: Data diagnostics
    asks: Rules for exclusion, missing values, distributions and transformations
    report: Method and Audit
  - item: Analytic strategy
    asks: The tests for each kind of hypothesis, and the control of error
    report: Method
  - item: Participant flow
    asks: The numbers at each stage
    report: Data and Audit, from the sessions sheet on
    authors: Anyone who left before entering the sheet
  - item: Recruitment
    asks: When recruitment and testing took place
    authors: The dates
  - item: Statistics
    asks: Missing data, descriptives, exact p values, effect sizes and intervals
    report: Results, Audit and this supplement
  - item: Support for the hypotheses
    asks: Whether each hypothesis held
    report: Summary, for the primary tests
    if: primary
    authors: In the discussion
  - item: Other findings
    asks: How the results compare with other work
    authors: In the discussion
  - item: Interpretation
    asks: A reading that allows for bias, imprecision and the number of tests
    report: Limits
    authors: Threats that are particular to this study
  - item: Generalisability
    asks: To whom and to what settings the findings extend
    report: Limits
    authors: In the discussion
  - item: Implications
    asks: What follows for research and practice
    authors: In the discussion

REFORMS:
  - item: 1a
    asks: Whom the claim is about
    authors: In the introduction
  - item: 1b
    asks: Why that population
    authors: In the introduction
  - item: 1c
    asks: Why machine learning
    authors: In the introduction
  - item: 2a
    asks: The data, identified for good
    report: The archive holds the results
    authors: A DOI for the archive, and the terms of access to session-level data and transcripts
  - item: 2b
    asks: The code, identified for good
    report: Audit gives the versions
    authors: A link to that version
  - item: 2c
    asks: The computing environment
    report: Audit gives the software
    authors: The hardware
  - item: 2d
    asks: Instructions for reproducing the results
    report: The archive's README
  - item: 2e
    asks: One script that reproduces every result
    report: turnlens verify, given the session-level archive; turnlens report, given the transcripts
  - item: 3a
    asks: Where and when the data and labels were obtained
    authors: All of it
  - item: 3b
    asks: The pool that the sample came from
    authors: All of it
  - item: 3c
    asks: Why these data suit the task
    authors: In the introduction
  - item: 3d
    asks: The outcome, defined and described by class
    report: Data
  - item: 3e
    asks: The size of the sample and of each class
    report: Data and Audit
  - item: 3f
    asks: The share of missing data in each class
    report: Audit
  - item: 3g
    asks: Why the pool represents the population
    authors: In the discussion
  - item: 4a
    asks: What was excluded, and why
    report: Audit and this supplement count the exclusions by reason
  - item: 4b
    asks: What became of faulty data
    report: Audit lists the warnings; a faulty file stops the analysis
    authors: Any file that they corrected or removed
  - item: 4c
    asks: Each step from raw data to model input
    report: Method
  - item: 5a
    asks: Every model that was trained
    report: Method, and the search grid in this supplement
    if: scores
    authors: Any other run on these data
  - item: 5b
    asks: Why those kinds of model
    report: Method, which follows a published analysis
    authors: Their reasons for following it, and for any change
  - item: 5c
    asks: How the models were evaluated
    report: Method; the session-level archive gives each session's folds
    if: scores
  - item: 5d
    asks: How the reported model was chosen
    report: Method
  - item: 5e
    asks: How settings were tuned
    report: Method, and the search grid and folds in this supplement
    if: scores
  - item: 5f
    asks: Fair baselines
    report: Results gives guessing, static and length baselines
    if: scores
  - item: 6a
    asks: No test data in preparation or fitting
    report: Method. The nested protocol meets this and the published one does not
    if: scores
  - item: 6b
    asks: No dependence between training and test data
    report: Method; Audit gives the grouping of folds, if any
    authors: Whether sessions share a speaker or a family that the grouping misses
  - item: 6c
    asks: No feature that gives the label away
    report: Results checks length
    authors: That the phases analysed do not contain the outcome itself
  - item: 7a
    asks: The metrics, and why the one used for selection suits
    report: Method and Glossary
    authors: Why F1 and AUC suit their question
  - item: 7b
    asks: Uncertainty, and how it was estimated
    report: Method and Results
  - item: 7c
    asks: The choice of tests, and checks of their assumptions
    report: Method, and the assumption checks in this supplement
    if: diagnostics
  - item: 8a
    asks: Evidence from other data
    authors: Any outside sample. Cross-validation uses this one alone
  - item: 8b
    asks: Where the findings should not be expected to hold
    report: Limits
    authors: In the discussion
