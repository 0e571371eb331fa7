cp "$2/input_0.pb" "$3/output_0.pb"
