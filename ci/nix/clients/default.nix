# The machine's own Python and certificates, under nixpkgs' names. The check writes their folders to
# machine.json, and with `sandbox = relaxed` only fixed-output derivations can see them.
_:
let
  machine = builtins.fromJSON (builtins.readFile ./machine.json);
in
{
  lib.getLib = package: package;
  lib.fetchers.proxyImpureEnvVars = [ "http_proxy" "https_proxy" "no_proxy" "NIX_SSL_CERT_FILE" ];
  stdenv = { shell = "/bin/bash"; cc.cc = machine.python; };
  python3.withPackages = choose: assert choose { pip = "pip"; } == [ "pip" ]; machine.python;
  cacert = machine.certificates;
}
