# Reads a listing of cells twice, and drops each row delete that has a put of its row at the same time. The legacy path
# writes such a pair when a column changes but the index key does not, which hides a row that belongs in the index.
BEGIN { FS = "\t" }
NR == FNR { if ($5 == "Put") written[$1, $4] = 1; next }
!($5 == "DeleteFamily" && ($1, $4) in written)
