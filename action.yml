name: Stowage
description: Reports the pods that a change leaves unplaced, and the drains and rollouts that it blocks
inputs:
  paths:
    description: The manifests, charts or kustomizations to check, separated by spaces
    required: true
  args:
    description: More arguments for stowage check, such as --topology eks --values prod.yaml
    default: ''
  base:
    description: The commit to compare with. Only what it lacks is reported
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: The least severity that fails the job, or never
    default: error
outputs:
  markdown:
    description: The file with the comment for the pull request
    value: ${{ steps.check.outputs.markdown }}
  sarif:
    description: The file with the SARIF log
    value: ${{ steps.check.outputs.sarif }}
runs:
  using: composite
  steps:
    - name: Build Stowage
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && node scripts/build.mjs
    - id: check
      name: Check the change
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh"'
