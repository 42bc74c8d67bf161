# Hands `quarto render` and `quarto preview` to turnlens, which typesets the documents itself.
project:
  pre-render: turnlens pre-render
  render: ["/*.generated.qmd"]
  output-dir: _output
  preview:
    serve: {cmd: "turnlens serve-preview .. {host} {port}", ready: Reload}
# Nothing is rendered to this format. Naming it lets Quarto preview a project that has no index page.
format: hugo-md
