<!--
  Cases for tests/integration/kettle_steps_test.cpp. Each is a .ktr in short: an attribute stands for
  an element of its name, a step follows the one before it unless `after` names others, and <read>
  is a Table input step. The last step's rows are written to a table. <rows> are those that Kettle's
  source code gives, in any order; <refusal> is a part of the converter's message.
-->
<cases>
  <setup>CREATE TABLE person (id INT, name TEXT, town TEXT, age INT, score REAL, born DATETIME)</setup>
  <setup>INSERT INTO person VALUES (1, 'Ann', 'rome', 30, 2.5, '2021-12-31 23:30:00'),
    (2, ' bob ', '', NULL, -1.5, '1955-03-07 08:05:09'), (3, 'ann', 'oslo', 7, NULL, NULL),
    (4, NULL, 'Rome', 30, 0.1, '2024-02-29 12:00:00')</setup>
  <setup>CREATE TABLE town (code TEXT, label TEXT, rank INT)</setup>
  <setup>INSERT INTO town VALUES ('rome', 'first', 1), ('rome', 'second', 2), (NULL, 'nowhere', 3),
    ('oslo', NULL, 4), ('bern', 'unused', 5)</setup>
  <setup>CREATE TABLE kinds (shop_id TEXT, day DATE, seen DATETIME, ok BOOLEAN, f REAL, d DECIMAL(6,2), n INT, m INT)</setup>
  <setup>INSERT INTO kinds VALUES ('ab', '2024-01-31', '2024-01-31 10:00:00', 1, 1, 12, 9, 10),
    ('AB', NULL, NULL, 0, 0.25, 12.5, 10, 9), ('Ac', NULL, NULL, NULL, NULL, NULL, 2, 11)</setup>
  <parameter name="TOWN" default_value="oslo"/>
  <parameter name="TABLE" default_value="person"/>

  <case name="star">
    <read>SELECT * FROM town WHERE rank > 3;</read>
    <step type="SelectValues"><fields><remove name="LABEL"/></fields></step>
    <step type="Constant"><fields><field name="k" type="Integer" nullif="7"/></fields></step>
    <rows>oslo|4|7 ; bern|5|7</rows>
  </case>
  <case name="letter_case">
    <read>SELECT ID, BORN FROM person WHERE id = 2</read>
    <step type="Calculator"><calculation field_name="day" calc_type="REMOVE_TIME_FROM_DATE" field_a="Born" value_type="String"/></step>
    <step type="SelectValues"><fields><field name="Id" rename="id"/><field name="DAY"/></fields></step>
    <rows>2|1955/03/07 00:00:00.000</rows>
  </case>
  <case name="variables">
    <read variables_active="Y">SELECT id, '$[41]' AS a FROM %%TABLE%% WHERE town = '${TOWN}' -- ${NONE}</read>
    <step type="GetVariable"><fields><field name="v" variable="in ${TOWN}" type="String"/></fields></step>
    <rows>3|A|in oslo</rows>
  </case>
  <case name="plain_text">
    <read limit="1">SELECT id, '${TOWN}?' AS a, p.id FROM person p ORDER BY id DESC</read>
    <rows>4|${TOWN}?|4</rows>
  </case>
  <case name="parameters">
    <read name="most">SELECT max(rank) - 3, 'Ann' FROM town</read>
    <read after="most" lookup="most">SELECT id FROM person WHERE id > ? OR name = ?</read>
    <rows>1 ; 3 ; 4</rows>
  </case>
  <case name="constant_parameter">
    <step name="v" type="GetVariable"><fields><field name="v" variable="${TOWN}" type="String" trim_type="both"/></fields></step>
    <read after="v" lookup="v">SELECT id FROM person WHERE town = ?</read>
    <rows>3</rows>
  </case>
  <case name="swap">
    <read>SELECT id, age, score, born FROM person WHERE id &lt; 3</read>
    <step type="SelectValues"><fields>
      <field name="id" rename="age"/><field name="age" rename="id"/><field name="score"/>
      <field name="born"/><field name="score" rename="text"/>
      <meta name="score" type="Integer" /><meta name="born" type="String" conversion_mask="dd.MM.yyyy 'at' hh:mm a"/>
      <meta name="text" type="String" conversion_mask="000.0#" decimal_symbol=","/>
    </fields></step>
    <rows>1|30|3|31.12.2021 at 11:30 PM|002,5 ; 2|NULL|-1|07.03.1955 at 08:05 AM|-001,5</rows>
  </case>
  <case name="csv">
    <step type="CsvInput" filename="${Internal.Entry.Current.Directory}/prices.csv" separator=";" enclosure='"' header="Y" rownum_field="line">
      <fields>
        <field name="n" type="Integer" format="#"/><field name="item" type="String" trim_type="both"/>
        <field name="price" type="Number" format="#,##0.0" decimal="," group="."/>
        <field name="day" type="Date" format="dd/MM/yyyy"/><field name="ok" type="Boolean"/>
      </fields>
    </step>
    <step type="SelectValues"><fields><meta name="day" type="String" conversion_mask="yyyy-MM-dd HH"/></fields></step>
    <rows>1|a;b|1234.5|2024-02-01 00|1|1 ; NULL|NULL|NULL|NULL|0|2</rows>
  </case>
  <case name="text_file">
    <step type="TextFileInput" separator=";" enclosure='"' header="Y" nr_headerlines="2" noempty="Y">
      <file name="${Internal.Entry.Current.Directory}/prices.csv" type="CSV" compression="None"/>
      <fields>
        <field name="n" type="Integer" ifnull="9"/><field name="b" type="String"/><field name="c" type="String"/>
        <field name="d" type="String"/><field name="e" type="String" nullif="N"/>
      </fields>
    </step>
    <rows>9|  |NULL|NULL|NULL</rows>
  </case>
  <case name="workbook">
    <step type="ExcelInput" header="Y" noempty="Y">
      <file name="${Internal.Entry.Current.Directory}/prices.xlsx"/>
      <sheets><sheet startrow="2"/></sheets>
      <fields>
        <field name="n" type="Integer"/><field name="a" type="String"/><field name="zip" type="String"/>
        <field name="price" type="Number"/><field name="day" type="Date"/><field name="seen" type="Date"/>
        <field name="on" type="Boolean"/>
      </fields>
    </step>
    <step type="SelectValues"><fields><remove name="a"/><remove name="day"/><meta name="seen" type="String"/></fields></step>
    <rows>1|01234|1.234|2024/01/31 10:15:30.500|1 ; 2|90210|NULL|2024/02/01 00:00:00.000|0</rows>
  </case>
  <case name="sort_unique">
    <read>SELECT id, name FROM person</read>
    <step type="SortRows" unique_rows="Y"><fields><field name="name" ascending="N" case_sensitive="N"/></fields></step>
    <step type="Sequence" valuename="n" start_at="10" increment_by="5" max_value="15"/>
    <rows>1|Ann|10 ; 2| bob |15 ; 4|NULL|10</rows>
  </case>
  <case name="calendar">
    <step type="RowGenerator" limit="3"><fields><field name="first" type="Date" format="dd/MM/yyyy" nullif="31/12/2021"/></fields></step>
    <step type="Sequence" valuename="n" start_at="0"/>
    <step type="Calculator">
      <calculation field_name="day" calc_type="ADD_DAYS" field_a="first" field_b="n" value_type="Date" remove="Y"/>
      <calculation field_name="text" calc_type="COPY_FIELD" field_a="day" value_type="String" conversion_mask="EEE d MMM yy"/>
      <calculation field_name="y" calc_type="YEAR_OF_DATE" field_a="day" value_type="Integer"/>
      <calculation field_name="dow" calc_type="DAY_OF_WEEK" field_a="day" value_type="Integer"/>
      <calculation field_name="week" calc_type="WEEK_OF_YEAR" field_a="day" value_type="Integer"/>
      <calculation field_name="iso" calc_type="WEEK_OF_YEAR_ISO8601" field_a="day" value_type="Integer"/>
      <calculation field_name="hours" calc_type="DATE_DIFF_HR" field_a="day" field_b="first" value_type="Integer"/>
    </step>
    <step type="SelectValues"><fields><remove name="first"/></fields></step>
    <rows>0|Fri 31 Dec 21|2021|6|1|52|0 ; 1|Sat 1 Jan 22|2022|7|1|52|24 ; 2|Sun 2 Jan 22|2022|1|2|52|48</rows>
  </case>
  <case name="arithmetic">
    <read>SELECT age, score, name, born FROM person WHERE id &lt; 3</read>
    <step type="Calculator">
      <calculation field_name="four" calc_type="CONSTANT" field_a="4" value_type="Integer" remove="Y"/>
      <calculation field_name="whole" calc_type="DIVIDE" field_a="age" field_b="four" value_type="Number"/>
      <calculation field_name="part" calc_type="DIVIDE" field_a="score" field_b="four" value_type="Number"/>
      <calculation field_name="times" calc_type="MULTIPLY" field_a="age" field_b="score" value_type="Number"/>
      <calculation field_name="nvl" calc_type="NVL" field_a="age" field_b="four" value_type="Integer"/>
      <calculation field_name="round" calc_type="ROUND_1" field_a="score" value_type="Integer"/>
      <calculation field_name="one" calc_type="CONSTANT" field_a="2" value_type="Integer" remove="Y"/>
      <calculation field_name="cents" calc_type="ROUND_2" field_a="part" field_b="one" value_type="Number"/>
      <calculation field_name="joined" calc_type="ADD" field_a="name" field_b="four" value_type="String"/>
      <calculation field_name="hour" calc_type="HOUR_OF_DAY" field_a="born" value_type="Integer"/>
    </step>
    <step type="SelectValues"><fields><remove name="age"/><remove name="score"/><remove name="name"/><remove name="born"/></fields></step>
    <rows>7|0.625|90|30|3|0.63|Ann4|23 ; NULL|-0.375|NULL|4|-1|-0.37| bob 4|8</rows>
  </case>
  <case name="value_mapper">
    <read>SELECT id, town, age FROM person</read>
    <step type="ValueMapper" field_to_use="town" target_field="a" non_match_default="other"><fields>
      <field source_value="rome" target_value="it's"/><field source_value="oslo"/></fields></step>
    <step type="ValueMapper" field_to_use="town"><fields>
      <field source_value="rome" target_value="R"/><field target_value="none"/></fields></step>
    <step type="ValueMapper" field_to_use="age"><fields><field source_value="7" target_value="8"/></fields></step>
    <rows>1|R|30|it's ; 2|none|NULL|NULL ; 3|oslo|8|NULL ; 4|Rome|30|other</rows>
  </case>
  <case name="filter_ways">
    <read>SELECT id, age FROM person</read>
    <step name="f" type="FilterRows" send_true_to="yes" send_false_to="no"><compare>
      <condition leftvalue="age" function="&lt;"><value type="Integer" text="10"/></condition></compare></step>
    <step name="yes" type="Constant"><fields><field name="way" type="String" nullif="yes"/></fields></step>
    <step name="no" after="f" type="Constant"><fields><field name="other" type="String" nullif="no"/></fields></step>
    <step type="Dummy" after="yes,no"/>
    <rows>1|30|no ; 2|NULL|yes ; 3|7|yes ; 4|30|no</rows>
  </case>
  <case name="filter_left_to_right">
    <read>SELECT id, name, town, age FROM person</read>
    <step type="FilterRows"><compare><condition><conditions>
      <condition leftvalue="id" function="IN LIST"><value type="String" text="1;4"/></condition>
      <condition operator="OR" leftvalue="age" function="&lt;&gt;"><value type="Integer" text="30"/></condition>
      <condition operator="AND NOT" leftvalue="name" function="REGEXP"><value type="String" text="A.|a.."/></condition>
      <condition operator="AND" negated="Y" leftvalue="town" function="STARTS WITH"><value type="String" text="R"/></condition>
    </conditions></condition></compare></step>
    <rows>1|Ann|rome|30 ; 2| bob |NULL|NULL</rows>
  </case>
  <case name="switch">
    <read>SELECT id, age FROM person</read>
    <step name="s" type="SwitchCase" fieldname="age" case_value_type="Integer" default_target_step="rest">
      <cases><case value="7" target_step="few"/><case target_step="few"/></cases></step>
    <step name="rest" type="Dummy"/>
    <step name="few" after="s" type="Dummy"/>
    <rows>2|NULL ; 3|7</rows>
  </case>
  <case name="database_lookup">
    <read>SELECT id, town FROM person</read>
    <step type="DBLookup" connection="db"><lookup table="town" orderby="rank DESC">
      <key name="town" field="code" condition="="/><value name="label" default="?" type="String"/></lookup></step>
    <rows>1|rome|second ; 2|NULL|? ; 3|oslo|NULL ; 4|Rome|?</rows>
  </case>
  <case name="database_lookup_eats">
    <read>SELECT id, town FROM person</read>
    <step type="DBLookup" connection="db"><lookup table="town" eat_row_on_failure="Y" fail_on_multiple="Y">
      <key name="id" field="rank" condition="="/><key field="label" condition="IS NOT NULL"/>
      <value name="code" rename="town" type="String"/></lookup></step>
    <rows>1|rome|rome ; 2|NULL|rome ; 3|oslo|NULL</rows>
  </case>
  <case name="database_lookup_range">
    <read>SELECT id FROM person</read>
    <step type="DBLookup" connection="db"><lookup table="town" orderby="rank">
      <key name="id" field="rank" condition="&gt;"/><value name="rank" type="Integer"/></lookup></step>
    <rows>1|2 ; 2|3 ; 3|4 ; 4|5</rows>
  </case>
  <case name="stream_lookup">
    <read name="p">SELECT id, town FROM person</read>
    <read name="t">SELECT * FROM town</read>
    <step type="StreamLookup" after="p,t" from="t"><lookup>
      <key name="town" field="code"/><value name="label" default="?" type="String"/></lookup></step>
    <rows>1|rome|second ; 2|NULL|nowhere ; 3|oslo|NULL ; 4|Rome|?</rows>
  </case>
  <case name="merge_join">
    <read name="p">SELECT id, town AS code FROM person</read>
    <step name="s" type="SortRows"><fields><field name="code" case_sensitive="N"/></fields></step>
    <step name="c" type="Constant"><fields><field name="k" type="Integer" nullif="1"/></fields></step>
    <read name="t">SELECT code, rank FROM town WHERE rank > 1 ORDER BY code</read>
    <step type="MergeJoin" after="c,t" join_type="FULL OUTER" step1="c" step2="t"><keys_1 key="code"/><keys_2 key="code"/></step>
    <rows>2|NULL|1|NULL|3 ; 3|oslo|1|oslo|4 ; 1|rome|1|rome|2 ; 4|Rome|1|rome|2 ; NULL|NULL|NULL|bern|5</rows>
  </case>
  <case name="merge_join_of_stars">
    <read name="p">SELECT * FROM person</read>
    <step name="f" type="FilterRows"><compare><condition leftvalue="age" function="IS NOT NULL"/></compare></step>
    <read name="t">SELECT * FROM town</read>
    <step type="MergeJoin" after="f,t" join_type="INNER" step1="f" step2="t"><keys_1 key="id"/><keys_2 key="rank"/></step>
    <step type="SelectValues"><fields><field name="name" rename="label"/><field name="label" rename="name"/></fields></step>
    <rows>Ann|first ; ann|nowhere ; NULL|NULL</rows>
  </case>
  <case name="cross_join">
    <step name="g" type="DataGrid"><fields><field name="n" type="Integer"/><field name="s" type="String"/></fields>
      <data><line><item>3</item><item>x</item></line><line><item>4</item><item/></line></data></step>
    <read name="p">SELECT id FROM person</read>
    <step type="JoinRows" after="g,p" main="p"><compare><condition leftvalue="id" function="&gt;=" rightvalue="n"/></compare></step>
    <rows>3|3|x ; 4|3|x ; 4|4|NULL</rows>
  </case>
  <case name="nulls">
    <read>SELECT id, town, age, score FROM person WHERE id IN (2, 3)</read>
    <step type="IfNull" selectFields="Y"><fields><field name="town" value="ND"/><field name="age" value="80"/><field name="score" value="0.5"/></fields></step>
    <step type="NullIf"><fields><field name="age" value="7"/></fields></step>
    <step type="SetValueConstant"><fields><field name="id" value="9"/></fields></step>
    <step type="NumberRange" inputField="score" outputField="size" fallBackValue="?">
      <rules><rule lower_bound="-1.7976931348623157E308" upper_bound="0.5" value="low"/></rules></step>
    <step type="SetValueField"><fields><field name="score" replaceby="id"/></fields></step>
    <rows>9|ND|80|9|low ; 9|oslo|NULL|9|?</rows>
  </case>
  <case name="strings">
    <read>SELECT name, 'a_b c-d' AS w, town FROM person WHERE id IN (1, 2)</read>
    <step type="StringOperations"><fields>
      <field in_stream_name="name" trim_type="both" lower_upper="upper" padding_type="left" pad_char="*" pad_len="4"/>
      <field in_stream_name="w" init_cap="yes" remove_special_characters="espace"/></fields></step>
    <step type="ReplaceString"><fields>
      <field in_stream_name="name" out_stream_name="r" use_regex="yes" replace_string="\*(.)" replace_by_string="$1$1"/>
      <field in_stream_name="town" replace_string="ROME"/></fields></step>
    <step type="StringCut"><fields><field in_stream_name="r" out_stream_name="c" cut_from="1" cut_to="3"/></fields></step>
    <step type="ConcatFields" separator="-" enclosure='"'>
      <fields><field name="c"/><field name="town" nullif="?"/><field name="w"/></fields>
      <ConcatFields targetFieldName="all" removeSelectedFields="Y"/></step>
    <rows>*ANN|AANN|AN-?-"A_bC-D" ; *BOB|BBOB|BO-?-"A_bC-D"</rows>
  </case>
  <case name="unique_neighbours">
    <read>SELECT id, age FROM person ORDER BY id = 2, id DESC</read>
    <step type="Unique" count_rows="Y" count_field="n"><fields><field name="age"/></fields></step>
    <rows>4|30|1 ; 3|7|1 ; 1|30|1 ; 2|NULL|1</rows>
  </case>
  <case name="unique_anywhere">
    <read name="a">SELECT id, age FROM person ORDER BY id DESC</read>
    <read name="b">SELECT rank, 7 AS x FROM town</read>
    <step type="Append" after="b,a" head_name="a" tail_name="b"/>
    <step type="UniqueRowsByHashSet"><fields><field name="age"/></fields></step>
    <rows>4|30 ; 3|7 ; 2|NULL</rows>
  </case>
  <case name="last_row">
    <read name="a">SELECT id FROM person</read>
    <read name="b">SELECT rank FROM town WHERE rank &lt; 3</read>
    <step type="SortedMerge" after="a,b"><fields><field name="id" ascending="Y"/></fields></step>
    <step type="WriteToLog"/>
    <step type="BlockingStep" pass_all_rows="N"/>
    <rows>4</rows>
  </case>
  <case name="group_neighbours">
    <read>SELECT id, age, name FROM person ORDER BY id IN (1, 4) DESC, id</read>
    <step type="GroupBy"><group><field name="age"/></group><fields>
      <field aggregate="id" subject="id" type="SUM"/><field aggregate="mean" subject="id" type="AVERAGE"/>
      <field aggregate="n" subject="name" type="COUNT_ALL"/><field aggregate="last" subject="name" type="LAST"/>
      <field aggregate="very_last" subject="name" type="LAST_INCL_NULL"/><field aggregate="ids" subject="id" type="CONCAT_COMMA"/>
    </fields></step>
    <rows>30|5|2|1|Ann|NULL|1, 4 ; NULL|2|2|1| bob | bob |2 ; 7|3|3|1|ann|ann|3</rows>
  </case>
  <case name="group_of_nothing">
    <read>SELECT id FROM person WHERE id > 9</read>
    <step type="MemoryGroupBy" give_back_row="Y"><fields>
      <field aggregate="n" type="COUNT_ANY"/><field aggregate="most" subject="id" type="MAX"/></fields></step>
    <rows>0|NULL</rows>
  </case>
  <case name="formula">
    <read>SELECT id, score, name FROM person WHERE id IN (1, 4)</read>
    <step type="Formula">
      <formula field_name="a" formula_string="[score] * 3" value_type="Number"/>
      <formula field_name="b" formula_string='[id] / 8 &amp; " ""x"""' value_type="String"/>
      <formula field_name="c" formula_string='IF(ISBLANK([name]); "none"; UPPER(LEFT([name]; 2)))' value_type="String" replace_field="name"/>
    </step>
    <rows>1|2.5|AN|7.5|0.125 "x" ; 4|0.1|none|0.3|0.5 "x"</rows>
  </case>
  <case name="script">
    <read>SELECT id, age, name FROM person WHERE id > 1</read>
    <step type="ScriptValueMod">
      <jsScripts><jsScript jsScript_type="0"><jsScript_script>// a comment
        var kind
        if (age == null) kind = "unknown"; else if (age &lt; 18) { kind = 'child' } else kind = "adult"
        var half = (age + 0) / 2, label = name + "/" + id;
      </jsScript_script></jsScript></jsScripts>
      <fields><field name="kind" type="String"/><field name="half" type="Integer"/><field name="label" rename="name" type="String" replace="Y"/></fields>
    </step>
    <rows>2|NULL| bob /2|unknown|0 ; 3|7|ann/3|child|3 ; 4|30|null/4|adult|15</rows>
  </case>
  <case name="unknown_types_as_text">
    <read>SELECT * FROM kinds</read>
    <step type="SelectValues"><fields>
      <field name="day"/><field name="seen"/><field name="ok"/><field name="f"/><field name="d"/><field name="n"/>
      <meta name="day" type="String"/><meta name="seen" type="String"/><meta name="ok" type="String"/>
      <meta name="f" type="String"/><meta name="d" type="String"/><meta name="n" type="String"/></fields></step>
    <rows>2024/01/31 00:00:00.000|2024/01/31 10:00:00.000000000|Y|1.0|12.0|9 ; NULL|NULL|N|0.25|12.5|10 ; NULL|NULL|NULL|NULL|NULL|2</rows>
  </case>
  <case name="timestamp_as_text">
    <read>SELECT seen FROM kinds WHERE n = 9<row-meta><value-meta name="seen" type="Timestamp"/></row-meta></read>
    <step type="SelectValues"><fields><meta name="seen" type="String"/></fields></step>
    <rows>2024/01/31 10:00:00.000000000</rows>
  </case>
  <case name="text_named_like_a_number">
    <read>SELECT shop_id, n FROM kinds</read>
    <step type="SortRows" unique_rows="Y"><fields><field name="shop_id" case_sensitive="N"/></fields></step>
    <step type="Sequence" valuename="place" start_at="1"/>
    <rows>ab|9|1 ; Ac|2|2</rows>
  </case>
  <case name="numbers_after_a_caseless_sort">
    <read>SELECT n, m FROM kinds</read>
    <step type="SortRows"><fields><field name="n" case_sensitive="N"/></fields></step>
    <step type="FilterRows"><compare><condition leftvalue="n" function="&lt;" rightvalue="m"/></compare></step>
    <rows>9|10 ; 2|11</rows>
  </case>
  <case name="if_without_else">
    <read>SELECT id FROM person WHERE id &lt; 3</read>
    <step type="Formula"><formula field_name="a" formula_string='IF([id] = 1; "one")' value_type="String"/></step>
    <rows>1|one ; 2|false</rows>
  </case>
  <case name="today">
    <step type="SystemInfo"><fields><field name="a" type="yesterday end"/><field name="b" type="this month start"/></fields></step>
    <step type="SelectValues"><fields>
      <meta name="a" type="String" conversion_mask="HH:mm:ss.SSS"/><meta name="b" type="String" conversion_mask="dd HH"/></fields></step>
    <rows>23:59:59.999|01 00</rows>
  </case>
  <case name="shout">
    <step type="MappingInput"/>
    <step type="Calculator"><calculation field_name="loud" calc_type="UPPER_CASE" field_a="text" value_type="String"/></step>
    <step type="MappingOutput"/>
    <refusal>convert the file that has that step</refusal>
  </case>
  <case name="mapping">
    <read>SELECT id, town FROM person WHERE id = 1</read>
    <step type="Mapping" filename="D:\etl\shout.ktr"><mappings>
      <input><mapping rename_on_output="Y"><connector parent="town" child="text"/></mapping></input>
      <output><mapping><connector parent="loud" child="big"/></mapping></output></mappings></step>
    <step type="SelectValues"><fields><field name="big"/><field name="town"/></fields></step>
    <rows>ROME|rome</rows>
  </case>

  <case name="many_faults">
    <read name="r" distribute="Y" copies="2">SELECT id FROM person</read>
    <step name="other" type="Dummy"/>
    <step name="mail" after="r" type="Mail"/>
    <step name="c" type="Calculator">
      <calculation field_name="a" calc_type="SOUNDEX" field_a="id"/>
      <calculation field_name="b" calc_type="CONSTANT" field_a="31/02/2020" value_type="Date" conversion_mask="dd/MM/yyyy"/>
    </step>
    <step name="s" type="Sequence" valuename="n" use_database="Y"/>
    <step_error_handling><error source_step="c" target_step="s" is_enabled="Y"/></step_error_handling>
    <refusal>step 'r' (TableInput): it deals its rows out to several steps in turn</refusal>
    <refusal>step 'r' (TableInput): it runs in several copies</refusal>
    <refusal>step 'mail' (Mail): this type of step is not supported</refusal>
    <refusal>step 'c' (Calculator): the calculation 'SOUNDEX' is not supported</refusal>
    <refusal>'31/02/2020' is not a date like dd/MM/yyyy</refusal>
    <refusal>step 'c' (Calculator): it sends rows with errors to the step 's'</refusal>
    <refusal>step 's' (Sequence): the option use_database is not supported</refusal>
  </case>
  <case name="bad_queries">
    <read variables_active="Y">SELECT * FROM ${UNSET}</read>
    <read>DELETE FROM person</read>
    <read>SELECT id FROM person WHERE id = ?</read>
    <read>SELECT name FROM person</read>
    <step type="SelectValues"><fields><field name="nmae"/></fields></step>
    <refusal>its variable UNSET is needed now, and is not set; pass --param UNSET=VALUE</refusal>
    <refusal>its SQL is not one SELECT</refusal>
    <refusal>its SQL has a ?, and no step gives it a value</refusal>
    <refusal>there is no field 'nmae'; did you mean 'name'?</refusal>
  </case>
  <case name="bad_scripts">
    <read>SELECT id, age FROM person</read>
    <step type="ScriptValueMod"><jsScripts><jsScript jsScript_type="0" jsScript_script="for (;;) {}"/></jsScripts></step>
    <refusal>its script: 'for' in line 1 is not supported</refusal>
  </case>
  <case name="kept_variable">
    <read>SELECT id FROM person</read>
    <step type="ScriptValueMod"><jsScripts><jsScript jsScript_type="0" jsScript_script="var x; if (id > 1) x = 1"/></jsScripts>
      <fields><field name="x" type="Integer"/></fields></step>
    <refusal>the variable x is not set for every row</refusal>
  </case>
  <case name="looks_up_what_it_writes">
    <read>SELECT id FROM person</read>
    <step type="TableOutput" connection="dw" table="written"/>
    <step type="DBLookup" connection="dw"><lookup table="written"><key name="id" field="id" condition="="/></lookup></step>
    <refusal>an earlier step writes its table</refusal>
  </case>
  <case name="calls_itself">
    <step type="Mapping" filename="${Internal.Entry.Current.Directory}/calls_itself.ktr"/>
    <refusal>mappings nest more than 10 deep</refusal>
  </case>
  <case name="loop">
    <step name="a" type="Dummy" after="b"/>
    <step name="b" type="Dummy"/>
    <refusal>form a loop</refusal>
  </case>
</cases>
