- id: testgate
  name: testgate
  description: Judges the pushed commits. Builds testgate from source.
  entry: testgate hook run
  language: rust
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
- id: testgate-system
  name: testgate
  description: Judges the pushed commits, with the testgate on the PATH.
  entry: testgate hook run
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
