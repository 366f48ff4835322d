// What is known of volume drivers without their own objects in the input.

interface InTreePlugin {
  /** The field of a volume that selects it. */
  field: string;
  provisioner: string;
  /** The CSI driver that now serves it. */
  driver: string;
  /** The node label in which that driver looks for a volume's zone. */
  zoneKey?: string;
  /** Whether the scheduler counts its volumes against that driver's attach limit. */
  counted: boolean;
}

const plugin = (field: string, name: string, driver: string, more?: Partial<InTreePlugin>): InTreePlugin => ({
  field,
  provisioner: `kubernetes.io/${name}`,
  driver,
  counted: true,
  ...more,
});

export const IN_TREE_PLUGINS: readonly InTreePlugin[] = [
  plugin('awsElasticBlockStore', 'aws-ebs', 'ebs.csi.aws.com', { zoneKey: 'topology.ebs.csi.aws.com/zone' }),
  plugin('gcePersistentDisk', 'gce-pd', 'pd.csi.storage.gke.io', { zoneKey: 'topology.gke.io/zone' }),
  plugin('cinder', 'cinder', 'cinder.csi.openstack.org', { zoneKey: 'topology.cinder.csi.openstack.org/zone' }),
  plugin('azureDisk', 'azure-disk', 'disk.csi.azure.com'),
  plugin('portworxVolume', 'portworx-volume', 'pxd.portworx.com'),
  plugin('azureFile', 'azure-file', 'file.csi.azure.com', { counted: false }),
  plugin('vsphereVolume', 'vsphere-volume', 'csi.vsphere.vmware.com', { counted: false }),
];

/** The fields of the in-tree volumes that attach without a CSI driver. */
export const ATTACHED_IN_TREE = ['iscsi', 'fc', 'rbd'] as const;

/** The drivers whose disks lie in one zone. */
export const ZONAL_DRIVER =
  /^(ebs\.csi\.(aws|eks\.amazonaws)\.com|pd\.csi\.storage\.gke\.io|disk\.csi\.azure\.com|cinder\.csi\.openstack\.org)$/;

const OTHER_DISK_DRIVER = /vsphere|rbd\.csi\.ceph\.com$|longhorn|hetzner|digitalocean|linode|kubevirt/;
/** File shares, node-local volumes, and provisioners that are no CSI driver, whose names have a slash. */
const MOUNTED_ONLY = /nfs|\befs\b|smb|file|blob|fuse|\bs3\b|local|lvm|hostpath|\//i;

/** Whether a driver attaches its volumes, going by its name. Undefined if the name does not tell. */
export function attachesByName(driver: string): boolean | undefined {
  if (ZONAL_DRIVER.test(driver) || OTHER_DISK_DRIVER.test(driver)) return true;
  return MOUNTED_ONLY.test(driver) ? false : undefined;
}

/** The in-tree plugin behind a PersistentVolume's spec or a pod's volume. */
export function inTreePluginOf(source: object | undefined): InTreePlugin | undefined {
  return source && IN_TREE_PLUGINS.find(({ field }) => (source as Record<string, unknown>)[field] !== undefined);
}
