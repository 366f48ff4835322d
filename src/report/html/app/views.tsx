// The answer to what the address asks: a scenario, a workload or a finding.
import type { VNode } from 'preact';
import { type Finding, findingKey } from '../../../check/findings.ts';
import type { DisruptionStep, SimulateOptions } from '../../../commands/simulate.ts';
import { compareText, unique } from '../../../model/collections.ts';
import { refKey } from '../../../model/document.ts';
import { count, listOf } from '../../../model/words.ts';
import { describeImpact, harmOf } from '../../text/impact.ts';
import { describeAssumption } from '../../text/wording.ts';
import type { Effect, FixAnswer, Layout, WorkloadPlace } from '../engine/questions.ts';
import type { PageReport } from '../page-data.ts';
import { useAnswer } from './ask.ts';
import { Awaited, LongList, Plain, Sign } from './parts.tsx';
import { describeStep, stepsIn, toRollout, toSteps, toWorkload, zoneLoss } from './route.ts';
import { ScenarioView, UpgradeView } from './scenario.tsx';
import { Findings, FindingText, RuleTitle } from './summary.tsx';

/** A workload's view plays the failures of at most so many of its nodes. */
const MOST_NODES = 6;

function Played({ scenario }: { scenario: Pick<SimulateOptions, 'disruptions' | 'rollout'> }): VNode {
  return (
    <Awaited answer={useAnswer('simulate', JSON.stringify(scenario), scenario)}>
      {(simulation) => <ScenarioView simulation={simulation} />}
    </Awaited>
  );
}

function Upgraded(): VNode {
  return <Awaited answer={useAnswer('upgrade', '')}>{(simulation) => <UpgradeView simulation={simulation} />}</Awaited>;
}

function Disrupted({ steps }: { steps: DisruptionStep[] }): VNode {
  const last = steps.at(-1)!;
  const other: DisruptionStep = 'drain' in last ? { lose: last.drain } : { drain: last.lose };
  return (
    <>
      <p class="actions">
        <a href={toSteps([...steps.slice(0, -1), other])}>{'drain' in other ? 'Drain' : 'Lose'} it instead</a>
      </p>
      <Played scenario={{ disruptions: steps }} />
    </>
  );
}

function EffectLine({ step, isBlocking, impact }: Effect): VNode {
  const harm = impact ? harmOf(impact) : 'none';
  const tone = isBlocking || harm === 'down' || harm === 'quorum' ? 'error' : harm === 'fewer' ? 'warning' : 'good';
  const words = isBlocking
    ? 'it blocks the drain'
    : impact && harm !== 'none'
      ? describeImpact([impact])
      : 'no harm to it';
  return (
    <>
      <Sign tone={tone} />
      <a href={toSteps([step])}>
        <Plain text={describeStep(step)} />
      </a>
      : {words}
    </>
  );
}

function Placed({ place: { object, nodes: all }, layout }: { place: WorkloadPlace; layout: Layout }): VNode {
  const nodes = unique(all.flatMap((node) => node ?? [])).sort(compareText);
  const pending = all.filter((node) => node === null).length;
  const known = layout.nodes.filter(({ name }) => nodes.includes(name));
  const zones =
    unique(layout.nodes.map(({ zone }) => zone)).length > 1 ? unique(known.flatMap(({ zone }) => zone ?? [])) : [];
  const own = known.slice(0, MOST_NODES).flatMap(({ name }) => [{ drain: name }, { lose: name }]);
  const answer = useAnswer('effects', refKey(object), { key: refKey(object), steps: [...own, ...zones.map(zoneLoss)] });
  return (
    <>
      <p>
        It has {count(all.length, 'pod')}
        {nodes.length > 0 && (
          <>
            , on <Plain text={listOf(nodes, 12)} />
          </>
        )}
        {pending > 0 && `, with ${pending} Pending`}.
      </p>
      <p class="actions">
        <a href={toRollout(object)}>Roll it out</a>
      </p>
      <h3>What each failure does to it</h3>
      <Awaited answer={answer}>
        {(effects) => <LongList items={effects} kind="lines" row={(effect) => <EffectLine {...effect} />} />}
      </Awaited>
    </>
  );
}

function WorkloadView({ name, report }: { name: string; report: PageReport }): VNode {
  const view = (layout: Layout): VNode => {
    const place = layout.workloads.find(({ object }) => refKey(object) === name);
    return place ? <Placed place={place} layout={layout} /> : <p>This cluster has no such workload.</p>;
  };
  return (
    <>
      <Awaited answer={useAnswer('layout', '')}>{view}</Awaited>
      <Findings findings={report.findings.filter(({ object }) => refKey(object) === name)} />
    </>
  );
}

function Copyable({ text }: { text: string }): VNode {
  return (
    <>
      <pre>{text}</pre>
      <p class="actions">
        <button onClick={() => void navigator.clipboard.writeText(text)}>Copy</button>
      </p>
    </>
  );
}

function FixText({
  fix: { proved, steps, tradeOffs, changes, followUp, assumptions = [] },
}: {
  fix: FixAnswer['fixes'][number];
}): VNode {
  return (
    <>
      <p>
        <b>{proved ? 'Proved' : 'Not proved'}:</b> <Plain text={`${steps.join('. ')}.`} />
      </p>
      {assumptions.map((each) => (
        <p class="quiet">
          Assumed: <Plain text={describeAssumption(each)} />
        </p>
      ))}
      {tradeOffs.map((text) => (
        <p>
          <Sign tone="warning" />
          Trade-off: <Plain text={text} />
        </p>
      ))}
      {changes.map(({ object, source, revertedBy, command, text }) => (
        <>
          {revertedBy && (
            <p>
              <Sign tone="warning" />
              <Plain
                text={`${refKey(object)} is managed by ${revertedBy}, which would revert this patch. Change it at its source.`}
              />
            </p>
          )}
          {!command && (
            <p class="quiet">
              <Plain text={`${refKey(object)}, in ${source.file}:${source.line}`} />
            </p>
          )}
          <Copyable text={text} />
        </>
      ))}
      {followUp && (
        <p>
          <Plain text={followUp.message} />
        </p>
      )}
      {followUp?.commands.map((text) => (
        <Copyable text={text} />
      ))}
    </>
  );
}

function Fixed({ finding, report }: { finding: Finding; report: PageReport }): VNode {
  const key = findingKey(finding);
  const answer = useAnswer('fix', key, { key, all: report.findings.map(({ rule, object }) => ({ rule, object })) });
  const view = ({ fixes, reason }: FixAnswer): VNode =>
    fixes.length > 0 ? (
      <>
        {fixes.map((fix) => (
          <FixText fix={fix} />
        ))}
      </>
    ) : (
      <p>
        <Plain text={`No edit is offered. ${reason ?? ''}`} />
      </p>
    );
  return (
    <>
      <h3>The smallest edit</h3>
      <Awaited answer={answer}>{view}</Awaited>
    </>
  );
}

function FindingView({ finding, report, plays }: { finding: Finding; report: PageReport; plays: boolean }): VNode {
  const { rule, nodes, object, severity } = finding;
  const steps = nodes
    .slice(0, MOST_NODES)
    .map((node) => (/^drain|pod-lost/.test(rule) ? { drain: node } : { lose: node }));
  return (
    <>
      <FindingText finding={finding} isLinked={false} />
      {plays && (
        <p class="actions">
          {object.namespace && <a href={toWorkload(object)}>Show its pods</a>}
          {rule === 'rollout-stalls' ? (
            <a href={toRollout(object)}>Roll it out</a>
          ) : (
            steps.map((step) => (
              <a href={toSteps([step])}>
                <Plain text={describeStep(step)} />
              </a>
            ))
          )}
        </p>
      )}
      {!report.clusters && severity !== 'note' && <Fixed finding={finding} report={report} />}
    </>
  );
}

/** The title and body of the view, if the address names one. */
export function viewOf(view: URLSearchParams, report: PageReport, plays: boolean): [VNode | string, VNode] | undefined {
  const [key, workload, rollout] = ['finding', 'workload', 'rollout'].map((name) => view.get(name));
  const steps = stepsIn(view);
  if (key) {
    const finding = report.findings.find((each) => findingKey(each) === key);
    if (finding)
      return [<RuleTitle finding={finding} />, <FindingView finding={finding} report={report} plays={plays} />];
    return [
      <Plain text={key} />,
      <p>The check has no such finding. A scenario can meet one that it does not report.</p>,
    ];
  }
  if (!plays) return undefined;
  if (workload) return [<Plain text={workload} />, <WorkloadView name={workload} report={report} />];
  if (rollout)
    return [<Plain text={`Roll out ${rollout.replace(/^([A-Z]\w*)\//, '$1 ')}`} />, <Played scenario={{ rollout }} />];
  if (view.has('upgrade')) return ['Upgrade every node', <Upgraded />];
  return steps.length > 0
    ? [
        <Plain
          text={steps
            .map(describeStep)
            .join(', then ')
            .replace(/then [DL]/g, (text) => text.toLowerCase())}
        />,
        <Disrupted steps={steps} />,
      ]
    : undefined;
}
