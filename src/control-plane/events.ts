import type { Node } from '../model/node.ts';
import { podName } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';

export type Action =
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
  /** Replaces the action's usual words. */
  message?: string;
  /** Seconds since a node's last heartbeat, in a loss. */
  at?: number;
}

export interface Step {
  action: Action;
  /** As `namespace/name`. */
  pod?: string;
  node?: string;
  atSeconds?: number;
  message: string;
}

function usualWords({ action, pod, node }: Event): string {
  const [who, where] = [pod && podName(pod), node?.name];
  switch (action) {
    case 'cordon':
      return `${where} is cordoned`;
    case 'uncordon':
      return `${where} is uncordoned`;
    case 'evict':
      return `${who} is evicted from ${where}`;
    case 'delete':
      return `${who} is deleted${where ? ` from ${where}` : ''}`;
    case 'gone':
      return `${who} has terminated`;
    case 'schedule':
      return `${who} lands on ${where}${pod?.neverReady ? ' and stays unready' : ''}`;
    case 'preempt':
      return `${who} is preempted on ${where}`;
    case 'reboot':
      return `${where} reboots`;
    case 'lose':
      return `${where} stops answering`;
    default:
      return action;
  }
}

export function toStep(event: Event): Step {
  const { action, pod, node, at, message = usualWords(event) } = event;
  return {
    action,
    ...(pod && { pod: podName(pod) }),
    ...(node && { node: node.name }),
    ...(at !== undefined && { atSeconds: at }),
    message,
  };
}
