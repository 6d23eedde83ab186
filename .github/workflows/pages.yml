# Publishes the report from the committed figures and notebooks. It trains nothing and runs no notebook.
# This workflow has not yet been run on GitHub. docs/report.md says how to turn it on.
name: Pages
on: workflow_dispatch
permissions:
  contents: read
concurrency:
  group: pages
  cancel-in-progress: false
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install .
      - run: python -m reorderlib.lab.report dist/report
      - uses: actions/upload-pages-artifact@v5
        with:
          path: dist/report
  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
