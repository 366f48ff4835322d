import type { Node } from '../model/node.ts';
import { podName } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';

export type Action =
  | 'add-node'
  | 'delete-node'
  | 'cordon'
  | 'uncordon'
  | 'evict'
  | 'refuse'
  | 'delete'
  | 'gone'
  | 'schedule'
  | 'preempt'
  | 'pending'
  | 'lose'
  | 'reboot'
  | 'rollout'
  | 'note'
  | 'done'
  | 'stop';

/** Something that happened in a run. It is put into words only if it is shown. */
export interface Event {
  action: Action;
  pod?: Pod;
  node?: Node;
  /** Replaces the action's default message. */
  message?: string;
  /** Seconds since a node's last heartbeat, in a loss. */
  at?: number;
  /** The `serial` of the latest change to a pod when it was logged. */
  afterChange?: number;
}

export interface Step {
  action: Action;
  /** As `namespace/name`. */
  pod?: string;
  node?: string;
  atSeconds?: number;
  message: string;
}

function describeLaunch({ name, zone, launch }: Node): string {
  const details = [launch!.size.name, zone && `zone ${zone}`].filter(Boolean).join(', ');
  return `${name} is added to the group ${launch!.template.group.name}${details && ` (${details})`}`;
}

const DEFAULT_MESSAGES: Partial<Record<Action, (names: { pod?: string; node?: string }, event: Event) => string>> = {
  'add-node': (_, { node }) => describeLaunch(node!),
  'delete-node': ({ node }) => `${node} is deleted`,
  cordon: ({ node }) => `${node} is cordoned`,
  uncordon: ({ node }) => `${node} is uncordoned`,
  evict: ({ pod, node }) => `${pod} is evicted from ${node}`,
  delete: ({ pod, node }) => `${pod} is deleted${node ? ` from ${node}` : ''}`,
  gone: ({ pod }) => `${pod} has terminated`,
  schedule: ({ pod, node }, event) =>
    `${pod} is scheduled on ${node}${event.pod?.neverReady ? ' and never becomes Ready' : ''}`,
  preempt: ({ pod, node }) => `${pod} is preempted on ${node}`,
  reboot: ({ node }) => `${node} reboots`,
  lose: ({ node }) => `${node} stops answering`,
};

function defaultMessage(event: Event): string {
  const { action, pod, node } = event;
  return DEFAULT_MESSAGES[action]?.({ pod: pod && podName(pod), node: node?.name }, event) ?? action;
}

export function toStep(event: Event): Step {
  const { action, pod, node, at, message = defaultMessage(event) } = event;
  return {
    action,
    ...(pod && { pod: podName(pod) }),
    ...(node && { node: node.name }),
    ...(at !== undefined && { atSeconds: at }),
    message,
  };
}
