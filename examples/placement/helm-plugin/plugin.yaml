# Helm 4 takes a post-renderer as a plugin. Arguments given with --post-renderer-args follow these.
apiVersion: v1
type: postrenderer/v1
name: stowage
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: stowage
      args: [render, '-']
