const INI_HEADER = /^\[(OSEv3|masters|nodes|workers|new_workers)(:\w+)?\][ \t]*(#.*)?\r?$/m;

function hasKey(text: string, key: string): boolean {
  return new RegExp(`^ *${key}:`, 'm').test(text);
}

export function isIniInventory(text: string): boolean {
  // A manifest can hold an inventory in a ConfigMap, but only indented.
  return INI_HEADER.test(text.trimStart());
}

/** Whether the text is an inventory for openshift-ansible, in INI or in YAML. */
export function isInventory(text: string): boolean {
  if (/^(kind|apiVersion):/m.test(text)) return false;
  if (isIniInventory(text)) return true;
  const grouped = hasKey(text, 'OSEv3') || (hasKey(text, 'masters') && hasKey(text, 'nodes'));
  return grouped && /^(all|OSEv3|masters):/m.test(text) && hasKey(text, 'hosts');
}
