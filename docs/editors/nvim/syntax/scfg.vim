if exists("b:current_syntax")
  finish
endif

syntax match scfgOperator /->\|→\|[|+*?&!\\]\|{[^{}|]*}/
syntax match scfgNumber /\[[^][|]*\]\|@\s*[-0-9.\/eE]*\a*/
syntax match scfgEmpty /\<ε\>\|\w\@<!\.\w\@!/
syntax match scfgCycle /\<cycle\ze\s*(\|\<\(rotate\|mirror\|shuffle\)\ze(/
syntax match scfgHead /^\s*\zs[^ \t#%|'"(]\{-1,}\ze\(([^()]*)\)\=\s*\(->\|→\)/
syntax match scfgTerminal /'[^']*'\|"[^"]*"/
syntax match scfgComment /#.*/ contains=@Spell
syntax keyword scfgSetting contained exponential uniform global rotation mirror
syntax keyword scfgSetting contained speed turn altitude climb distance column to in over
syntax match scfgEdge contained /[<:]/
syntax match scfgArgument contained /[ \t<]\@<=-\=[0-9.][-0-9.\/eE]*\a*/
syntax region scfgLine matchgroup=scfgDirective start=/^\s*%\s*\w\+/ end=/$/
      \ contains=scfgSetting,scfgEdge,scfgArgument,scfgOperator,scfgNumber,scfgTerminal,scfgComment

highlight default link scfgOperator Operator
highlight default link scfgEdge Operator
highlight default link scfgNumber Number
highlight default link scfgArgument Number
highlight default link scfgEmpty Constant
highlight default link scfgSetting Constant
highlight default link scfgCycle Keyword
highlight default link scfgHead Function
highlight default link scfgTerminal String
highlight default link scfgComment Comment
highlight default link scfgDirective PreProc

let b:current_syntax = "scfg"
