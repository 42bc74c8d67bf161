# CHILDES ENNI corpus (Schneider, doi:10.21415/T51G7V; MacWhinney, 2000; CC BY-NC-SA 3.0), in CHAT.
# The data are not part of turnlens: see ../README.md.
title: Does a child's storytelling follow the examiner's prompts differently in language impairment?

transcripts: ../../../shared/corpora/enni/transcripts
sessions: ../../../shared/corpora/enni/sessions.csv
speakers: {adult: [EXA], child: [CHI], ignore: [ADU, SIB, UNI]}
roles: {adult: examiner, child: child}

# Both come from the @ID lines of the transcripts.
covariates: [age_months, sex]

tasks:
  impairment:
    question: Do children with specific language impairment follow the examiner differently from typically developing children?
    positive: {group: SLI}
    negative: {group: TD}
    positive_name: language-impaired
    negative_name: typically developing

# The examiner says little, so few sessions have the 21 exchanges that five Granger lags need.
max_lag: 1

# Many of the examiner's utterances have no times, and most ends were set by a rule, not measured.
signals: [valence, arousal, pleasantness, age_of_acquisition, concreteness, imageability]
