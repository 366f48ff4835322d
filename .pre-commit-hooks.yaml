- id: stowage
  name: stowage check
  description: Checks placement, drains and rollouts. Give the paths and --topology in args.
  entry: stowage check
  language: node
  files: \.(ya?ml|json|tpl)$
  pass_filenames: false
