import { Option } from 'commander';
import type { Command } from 'commander';
import { withExamples, withKubeconfig } from '../flags.ts';
import type { SnapshotFlags } from '../run-snapshot.ts';

export function defineSnapshot(program: Command): void {
  const command = program
    .command('snapshot')
    .description('save the fields of the current cluster that affect scheduling, to check it elsewhere')
    .argument('[file]', 'where to save it; the default is standard output')
    .option('-n, --namespace <name>', 'the namespace to read if the account may not read them all')
    .addOption(
      new Option('-o, --output <format>', 'the format (default: json for a .json file, otherwise yaml)').choices([
        'json',
        'yaml',
      ]),
    );
  withExamples(withKubeconfig(command), [
    'stowage snapshot cluster.json',
    'stowage snapshot --context prod | gzip > prod.yaml.gz',
  ]).action(async (file: string | undefined, flags: SnapshotFlags) =>
    (await import('../run-snapshot.ts')).runSnapshot(file, flags),
  );
}
