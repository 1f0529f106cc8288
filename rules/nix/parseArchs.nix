# Reads groups such as "compute_80:sm_80,sm_86" into each image's virtual arch, by its own arch.
groups:
let
  inherit (builtins) concatMap elemAt filter head isString length match;
  split = separator: text: filter (part: isString part && part != "") (builtins.split " *${separator} *" text);
  parse = name:
    let parts = match "(sm|compute)_([1-9][0-9]+)([af]?)" name;
    in if parts == null then throw "cukiln: '${name}' is not an arch such as sm_80, sm_90a or compute_90" else {
      number = builtins.fromJSON (elemAt parts 1);
      virtual = "compute_${elemAt parts 1}${elemAt parts 2}";
    };
  isLower = a: b: a.number < b.number || (a.number == b.number && a.virtual < b.virtual);
  images = group:
    let
      halves = split ":" group;
      outputs = split "," (elemAt halves (length halves - 1));
      lowest = head (builtins.sort isLower (map parse outputs));
      source = output:
        if length halves > 1 then (parse (head halves)).virtual
        else if (parse output).virtual == output then output
        else lowest.virtual;
    in
    map (output: { name = output; value = source output; }) outputs;
  all = concatMap images (concatMap (split ";") groups);
in
if all == [ ] then throw "cukiln: the list of archs is empty" else builtins.listToAttrs all
