import { Option } from 'commander';
import type { Command } from 'commander';
import { inputCommand } from '../flags.ts';
import type { RenderFlags } from '../run-render.ts';

const EXAMPLES = [
  'stowage render placements.yaml manifests/ nodes.yaml',
  'kustomize build . | stowage render --using placements.yaml - | kubectl apply -f -',
];

export function defineRender(program: Command): void {
  inputCommand(program, 'render', 'print the manifests with each Placement applied', EXAMPLES)
    .option(
      '--using <path>',
      'also read this, such as Placements or nodes, but do not print it; may be repeated',
      (path: string, earlier?: string[]) => [...(earlier ?? []), path],
    )
    .addOption(
      new Option('-o, --output <format>', 'the format of the result').choices(['text', 'json', 'yaml']).default('yaml'),
    )
    .action(async (paths: string[], flags: RenderFlags) => (await import('../run-render.ts')).runRender(paths, flags));
}
