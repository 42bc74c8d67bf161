title: Untitled study    # The report's heading.
# authors: [{name: Your Name, affiliation: Your University}]

transcripts: {{ draft.transcripts }}
{% if draft.columns %}
# CONFIRM: these columns were picked by what their cells hold.
columns: {{ draft.columns }}
{% endif %}
# audio: recordings/    # Gives speaking rate and latency where the transcripts have no times.

{% for reason, labels in draft.speakers.inferred.items() %}
# CONFIRM the role of {{ labels[:12] }}: {{ reason }}.
{% endfor %}
{% if draft.speakers.unclear %}
# TO DO: the role of these speakers is unclear. Add each to adult, child or ignore:
#   {{ draft.speakers.unclear }}
{% endif %}
speakers:
  adult: {{ draft.speakers.roles.adult }}
  child: {{ draft.speakers.roles.child }}
  ignore: {{ draft.speakers.roles.ignore }}
roles: {{ draft.speakers.display or {"adult": "interviewer", "child": "child"} }}    # What the report calls them.

{% if draft.phases %}
# Phases that the transcripts mark, with the number of sessions that have each:
#   {{ draft.phases }}
{% else %}
# To split the interviews into phases, give the adult's phrases that open each, or a sheet of times.
# phases: {rapport: [], recall: [tell me everything that happened]}
{% endif %}

sessions: {{ draft.sessions }}
{% if draft.session_column != "session" %}
session_column: {{ draft.session_column }}
{% endif %}
{% if draft.file_names != "{session}" %}
file_names: {{ draft.file_names }}
{% endif %}
{% if draft.group %}
group: {{ draft.group }}    # Sessions that share this column's value are not treated as independent.
{% else %}
# group: {{ (draft.group_candidates or ["family"])[0] }}    # Set this if sessions share people.
{% endif %}
{% if draft.covariates %}
covariates: {{ draft.covariates }}    # CONFIRM: the primary test adjusts for these columns.
{% else %}
# covariates: [age, interviewer]    # Columns that the primary test adjusts for.
{% endif %}
{% if draft.other_covariates %}
# These columns could be covariates too: {{ draft.other_covariates }}
{% endif %}

# Each task gets one primary test, so settle the tasks before you see a result.
# A class may combine columns, as in {transgression: yes, disclosure: no}.
tasks:
{% for task in draft.tasks %}
{% filter indent("" if task.is_enabled else "# ", first=true) %}
  {{ task.name }}:
{% if task.classes | length == 2 %}
{% set positive, negative = task.classes %}
    positive: {{ {task.column: positive[0]} }}    # {{ positive[1] }} sessions
    negative: {{ {task.column: negative[0]} }}    # {{ negative[1] }} sessions
    positive_name: {{ task.class_names[0] }}    # What the report calls the classes.
    negative_name: {{ task.class_names[1] }}
{% else %}
    predictor: {{ task.column }}    # {{ dict(task.classes) }}
{% endif %}
{% if draft.phases %}
    # phases: {{ (draft.phases | list)[:1] }}    # Without this, the whole interview.
{% endif %}
{% endfilter %}
{% else %}
# TO DO: name a column of the sessions sheet and its two values, as here, and remove each `#`.
#  condition:
#    positive: {condition: yes}
#    negative: {condition: no}
{% endfor %}
{% if draft.phases | length > 1 %}
#  change:
#    phase_contrast: {{ (draft.phases | list)[:2] }}    # Compares two phases within each session.
{% endif %}

max_lag: {{ draft.max_lag }}    # The classifiers leave out a session with fewer than {{ draft.min_exchanges }} exchanges.
