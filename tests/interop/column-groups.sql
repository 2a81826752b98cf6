-- load.sh loads a column-group index, which has no state in any catalog.
-- stacks: 4.14
!call ColumnGroups create books info by_author=info:author
!call ColumnGroups churn books info:author,info:title 100 40 1
!call ColumnGroups detach books
!call ColumnGroups churn books info:author,info:title 100 60 2
!call ColumnGroups attach books
!now COPIED
!root before
!sh ${INTEROP}/support/exits 1 '' ${REKINDLE} verify before --index by_author --until ${COPIED}
!sh ${REKINDLE} rebuild before -o out --index by_author --until ${COPIED} && out/load.sh
!now LOADED
!root after
!sh ${REKINDLE} verify after --index by_author --until ${LOADED}
