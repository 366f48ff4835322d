import { Option } from 'commander';
import type { Command } from 'commander';
import type { SizeOptions } from '../../size/index.ts';
import { inNamespace, inputCommand, withOutput } from '../flags.ts';
import type { InputFlags, OutputFlags } from '../flags.ts';

type SizeFlags = InputFlags &
  OutputFlags & { waivers?: string } & Pick<SizeOptions, 'pool' | 'fit' | 'survive' | 'resources' | 'shrink'>;

async function runShapes(paths: string[], flags: SizeFlags): Promise<void> {
  const { emit, engineOptions, readInput, readWaivers } = await import('../io.ts');
  const { sizeShapes } = await import('../../commands/size-shapes.ts');
  const options = {
    ...engineOptions({ ...flags, topology: [] }),
    survive: flags.survive,
    waivers: await readWaivers(flags),
  };
  const result = sizeShapes(await readInput(paths, flags), options, flags.topology);
  await emit(result, flags, async (style) => (await import('../../report/text/shapes.ts')).shapesText(result, style));
  process.exitCode = result.shapes.some(
    ({ errors, pools }) => errors.length === 0 && pools.every(({ cpu }) => cpu !== null),
  )
    ? 0
    : 1;
}

async function run(paths: string[], flags: SizeFlags, command: Command): Promise<void> {
  const { pool, survive, resources, shrink } = flags;
  if (resources && (pool === undefined || (flags.topology?.length ?? 0) > 1)) return runShapes(paths, flags);
  if (pool === undefined && flags.fit === undefined) command.error('error: give either --pool or --fit');
  const [{ emit, engineOptions, readInput, readWaivers }, { size }] = await Promise.all([
    import('../io.ts'),
    import('../../size/index.ts'),
  ]);
  const fit = inNamespace(flags.fit, flags);
  const result = size(await readInput(paths, flags), {
    ...engineOptions(flags),
    pool,
    fit,
    survive,
    resources,
    shrink,
    waivers: await readWaivers(flags),
  });
  await emit(result, flags, async (style) => (await import('../../report/text/sizing.ts')).sizingText(result, style));
  process.exitCode = result.holds ? 0 : 1;
}

export function defineSize(program: Command): void {
  const command = inputCommand(
    program,
    'size',
    'find the fewest nodes that are enough, or how many more replicas fit',
    [
      'stowage size dump.yaml --pool worker --survive zone',
      'stowage size topology.yaml apps/ --pool master --resources',
      'stowage size apps/ --resources --topology two-node,arbiter,compact',
      'stowage size dump.yaml --pool general --shrink',
      'stowage size dump.yaml --fit shop/web',
    ],
  );
  withOutput(command)
    .option('--pool <name|label=value>', "the nodes to size: a node group, a Topology's pool, a node role or a label")
    .addOption(
      new Option(
        '--fit <namespace/name>',
        'how many more replicas of a workload, or copies of a HostedCluster',
      ).conflicts(['pool', 'resources']),
    )
    .addOption(
      new Option('--survive <loss>', 'the loss after which every pod must still have a node')
        .choices(['node', 'zone', 'none'])
        .default('node'),
    )
    .option(
      '--resources',
      "keep the pool's count, and find the CPU and memory of each node; without --pool, of every pool in each --topology",
    )
    .option('--shrink', 'find the nodes that can be drained and removed, in order')
    .option('--waivers <file>', 'leave no room for the shortages that this file waives')
    .action(run);
}
