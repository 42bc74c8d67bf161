title: Does a child's speech follow the interviewer's differently when the child is hiding something?

# The interviews are written from these settings, and written again when the settings change.
simulated: {seed: {{ seed }}, effect: {{ effect }}, sessions: {{ sessions }}}

transcripts: transcripts/
sessions: sessions.csv
speakers: {adult: [Interviewer], child: [Child]}

tasks:
  truth-telling:
    question: Among children who report no broken toy, do the truthful follow the interviewer differently from those concealing one?
    positive: {transgression: no, disclosure: no}
    negative: {transgression: yes, disclosure: no}
    positive_name: truthful
    negative_name: concealing
    human_accuracy: 0.54
  disclosure:
    question: Among children who broke a toy, do those who go on to tell follow the interviewer differently in the opening talk?
    positive: {transgression: yes, disclosure: yes}
    negative: {transgression: yes, disclosure: no}
    positive_name: disclosing
    negative_name: concealing
    phases: [rapport]
