# Prints the order numbers in its input, such as #1042, as a JSON list.
echo "[$(grep -oE '#[1-9][0-9]*' | tr -d '#' | sort -nu | paste -sd, -)]"
