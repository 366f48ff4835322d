import { Command, InvalidArgumentError, Option } from 'commander';
import { RELEASES, useRelease } from '../support/binaries.ts';
import type { Comparison, Settings } from './comparison.ts';
import { COMPARISONS, replayFile } from './comparisons.ts';
import { saveCase } from './saved-cases.ts';

const atLeast = (least: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < least) throw new InvalidArgumentError(`Give an integer from ${least} up.`);
  return Number(text);
};

async function compare(comparison: Comparison, settings: Settings): Promise<void> {
  console.log(`${comparison.name}, seed ${settings.seed}, size ${settings.size}%`);
  const { figures, gaps, disagreements } = await comparison.run(settings);
  for (const line of figures) console.log(`  ${line}`);
  for (const gap of gaps) console.log(`  Note: ${gap}`);
  for (const found of disagreements) {
    console.log(`  DISAGREES: ${found.differences.join('; ')}`);
    console.log(`    npm run agreement -- --replay ${saveCase(comparison.name, settings.seed, found)}`);
    process.exitCode = 1;
  }
}

function replay(file: string): void {
  const differences = replayFile(file);
  console.log(differences.join('\n') || 'Stowage agrees with the recorded answer.');
  if (differences.length > 0) process.exitCode = 1;
}

const program = new Command('npm run agreement --')
  .description('Compares Stowage with real Kubernetes on random clusters. Exits 1 if they disagree.')
  .argument('[seed]', 'chooses the clusters', atLeast(0), 1)
  .option('--size <percent>', 'how many cases to run, as a percentage of the full number', atLeast(1), 100)
  .addOption(new Option('--only <name>', 'run one comparison').choices(COMPARISONS.map(({ name }) => name)))
  .addOption(new Option('--release <release>', 'the Kubernetes release').choices(Object.keys(RELEASES)))
  .option('--profiles', 'give the scheduler random profiles')
  .option('--replay <file>', 'compare with the answer in a saved case, without a control plane')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .action(async (seed: number, { size, only, release, profiles, replay: file }) => {
    if (file) return replay(file);
    if (release) useRelease(release);
    for (const each of COMPARISONS.filter(({ name }) => !only || name === only))
      await compare(each, { seed, size, release, profiles });
  });

await program.parseAsync().catch((error: Error) => program.error(error.message));
