apiVersion: v1
baseDomain: stores.example.com
metadata:
  name: store-12
controlPlane:
  name: master
  replicas: 2
arbiter:
  name: arbiter
  replicas: 1
  architecture: arm64
compute:
  - name: worker
    replicas: 0
platform:
  baremetal:
    apiVIPs: [192.0.2.5]
    ingressVIPs: [192.0.2.6]
    hosts:
      - name: rack-left
        role: master
        bmc: { address: 'redfish://192.0.2.11/redfish/v1/Systems/1', username: admin, password: example-password }
      - name: rack-right
        role: master
        bmc: { address: 'redfish://192.0.2.12/redfish/v1/Systems/1', username: admin, password: example-password }
      - name: back-office
        role: arbiter
        bmc: { address: 'redfish://192.0.2.13/redfish/v1/Systems/1', username: admin, password: example-password }
pullSecret: '{"auths": {}}'
sshKey: ssh-ed25519 example-key
