// What a simulation does, in the words of `stowage simulate`.
import type { VNode } from 'preact';
import type { Impact } from '../../../check/impact.ts';
import type { Simulation } from '../../../check/simulation.ts';
import { groupBy } from '../../../model/collections.ts';
import { count, duration } from '../../../model/words.ts';
import type { UpgradeSimulation } from '../../../upgrade/simulate-upgrade.ts';
import { describeImpact, harmOf, impactSentence } from '../../text/impact.ts';
import { certaintySentence, endingSentence, isClear } from '../../text/simulation.ts';
import { describeRange, upgradeVerdict } from '../../text/upgrade.ts';
import { describeAssumption, objectName } from '../../text/wording.ts';
import { Bar, LongList, Plain, Sign, Table, type Tone } from './parts.tsx';
import { toWorkload } from './route.ts';
import { Findings, Requirements } from './summary.tsx';

const HARMS = [
  ['down', 'Goes down', 'error'],
  ['quorum', 'Loses its quorum', 'error'],
  ['fewer', 'Serves with fewer pods', 'warning'],
] as const;

function secondsOf(row: Impact): number {
  return (harmOf(row) === 'fewer' ? row.degradedSeconds : row.downSeconds) ?? Infinity;
}

function ImpactLists({ impact }: Pick<Simulation, 'impact'>): VNode {
  const longest = impact.reduce((most, row) => (secondsOf(row) < Infinity ? Math.max(most, secondsOf(row)) : most), 1);
  const byHarm = groupBy(
    impact.toSorted((a, b) => Number(Boolean(a.partOf)) - Number(Boolean(b.partOf))),
    harmOf,
  );
  const row = (each: Impact, tone: Tone): VNode => (
    <>
      <a href={toWorkload(each.object)}>
        <Plain text={objectName(each.object)} />
      </a>
      : {describeImpact([each])}
      {!each.replacedByOwner && <Bar share={secondsOf(each) / (1.25 * longest)} tone={tone} />}
    </>
  );
  return (
    <>
      {HARMS.filter(([harm]) => byHarm.has(harm)).map(([harm, title, tone]) => (
        <div data-harm={harm}>
          <h3>
            <Sign tone={tone} />
            {title}: {byHarm.get(harm)!.length}
          </h3>
          <LongList items={byHarm.get(harm)!} first={12} row={(each) => row(each, tone)} />
        </div>
      ))}
      {impact.some((each) => harmOf(each) !== 'none') && (
        <p class="quiet">Bars show for how long, and a full bar means for good. Times are estimates.</p>
      )}
    </>
  );
}

function Details({ simulation }: { simulation: Simulation }): VNode {
  const { requirements, findings, nodesAdded, assumptions = [], steps, coverage } = simulation;
  return (
    <>
      {!coverage.complete && <p class="quiet">The input is partial, so more may happen than this shows.</p>}
      {assumptions.map((each) => (
        <p class="quiet">
          Assumed: <Plain text={describeAssumption(each)} />
        </p>
      ))}
      {requirements.length > 0 && <Requirements requirements={requirements} />}
      {[...groupBy(nodesAdded, ({ group }) => group)].map(([group, own]) => (
        <p>
          It adds {count(own.length, 'node')} to <Plain text={group} />.
        </p>
      ))}
      <Findings findings={findings.filter(({ severity }) => severity === 'error')} first={5} />
      <ImpactLists impact={simulation.impact} />
      <Findings findings={findings.filter(({ severity }) => severity !== 'error')} first={5} />
      <details>
        <summary>The {count(steps.length, 'step')} of the run</summary>
        <LongList
          items={steps}
          kind="lines"
          row={({ message, atSeconds }) => (
            <Plain text={atSeconds ? `After ${duration(atSeconds)}, ${message}` : message} />
          )}
        />
      </details>
    </>
  );
}

export function ScenarioView({ simulation }: { simulation: Simulation }): VNode {
  const isHarmful = !simulation.completes || simulation.impact.some((row) => ['down', 'quorum'].includes(harmOf(row)));
  const tone = isHarmful ? 'error' : isClear(simulation) ? 'good' : 'warning';
  const sentences = [impactSentence(simulation), endingSentence(simulation)];
  const [lead, rest] = simulation.completes ? sentences : sentences.toReversed();
  return (
    <>
      <p class={`outcome ${tone}`}>
        <Sign tone={tone} />
        <b>{lead}</b> {rest} {certaintySentence(simulation, undefined)}
      </p>
      <Details simulation={simulation} />
    </>
  );
}

export function UpgradeView({ simulation }: { simulation: UpgradeSimulation }): VNode {
  const { verdict, duration: time, pools } = simulation.upgrade;
  const tone = ({ go: 'good', 'no-go': 'error', undecided: 'warning' } as const)[verdict];
  return (
    <>
      <p class={`outcome ${tone}`}>
        <Sign tone={tone} />
        <b>
          <Plain text={upgradeVerdict(simulation)} />
        </b>{' '}
        {certaintySentence(simulation, simulation.upgrade)}
      </p>
      {simulation.completes && (
        <>
          <h3>It takes {describeRange(time)}</h3>
          <LongList
            items={time.parts}
            row={(part) => (
              <>
                {describeRange(part)} for <Plain text={part.what} />
                <Bar share={part.maxSeconds / time.maxSeconds} />
              </>
            )}
          />
        </>
      )}
      <Table
        head={['Pool', 'Strategy', 'Surge', 'Unavailable', 'Updated']}
        rows={pools.map((pool) => [
          <Plain text={pool.name} />,
          pool.strategy,
          pool.maxSurge,
          pool.maxUnavailable,
          `${pool.updated} of ${pool.nodes.length}`,
        ])}
      />
      <Details simulation={simulation} />
    </>
  );
}
